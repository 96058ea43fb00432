"""What a batch writes about all its pictures: tables, and a contact sheet."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from flowseg.batch.contact_sheet import Card, contact_sheet
from flowseg.files.ownership import Owner, point_out
from flowseg.files.writing import CSV_START, csv_lines
from flowseg.jobs.result_folders import read_record

SUMMARIES = TABLE, OBJECTS, SHEET = "summary.csv", "objects.csv", "contact-sheet.html"
_FIRST_COLUMNS = ("picture", "folder", "status")
_LAST_COLUMNS = ("labelled_pixels", "rejected_pixels", "masked_pixels", "error")
_MARKS = {TABLE: ",".join(_FIRST_COLUMNS).encode(), SHEET: b'name="generator" content="flowseg"'}


class Finished(NamedTuple):
    """What became of one picture."""

    picture: Path | str
    """Its file, or its name if it was given in memory."""
    folder: Path
    error: str | None = None

    def record(self) -> dict[str, Any]:
        """Its run.json, or nothing if it failed."""
        return {} if self.error else read_record(self.folder)


class Summaries(Owner):
    def __init__(self, folder: Path, has_objects: bool) -> None:
        super().__init__(folder, "batch")
        self.has_objects = has_objects
        self.earlier_tables: list[Path] | None = None

    @property
    def names(self) -> list[str]:
        """Those that this batch writes, or that the last one left."""
        path = self.folder / OBJECTS
        is_left = path.is_file() and self.written().get(OBJECTS) == self.digest(path)
        return [name for name in SUMMARIES if name != OBJECTS or self.has_objects or is_left]

    def withdraw(self) -> None:
        """The last batch's are about to be outdated. Its tables stay until this batch has ended."""
        if self.earlier_tables is None:
            names = self.names
            self.check(names)
            self.earlier_tables = self.set_aside([name for name in names if name != SHEET])
            self.remove([SHEET])

    def finished_without_digest(self, name: str) -> float | None:
        """The sheet is written last."""
        with suppress(OSError), (self.folder / name).open("rb") as file:
            if name in _MARKS and _MARKS[name] in file.read(400):
                return (self.folder / SHEET).stat().st_mtime
        return None

    def save(self, batch: Sequence[Finished]) -> None:
        measured = (name for each in batch for name in each.record().get("class_columns", ()))
        columns = [*_FIRST_COLUMNS, *dict.fromkeys(measured), *_LAST_COLUMNS]
        cards = []
        with self.staging() as stage:
            with stage.open(TABLE) as file:
                file.write(CSV_START + csv_lines([columns]))
                for each in batch:
                    record = each.record()
                    rows = _rows(each, record)
                    file.write(csv_lines([row.get(name, "") for name in columns] for row in rows))
                    cards.append(Card.of(*each, record))
            if self.has_objects:
                stage.add(OBJECTS, _all_objects([each for each in batch if not each.error]))
            stage.add(SHEET, contact_sheet(cards))
            stage.commit()
        for table in self.earlier_tables or ():
            if _has_lost_rows(table, batch):
                point_out([table])
            else:
                table.unlink()


def _all_objects(done: Sequence[Finished]) -> Iterator[bytes]:
    """The rows of each picture's table, after its name and folder."""

    def lines(each: Finished) -> Iterator[list[str]]:
        with (each.folder / OBJECTS).open(
            encoding="utf-8-sig", errors="replace", newline=""
        ) as file:
            yield from csv.reader(file)

    columns = list(dict.fromkeys(name for each in done for name in next(lines(each), ())))
    yield CSV_START + csv_lines([["picture", "folder", *columns]])
    for each in done:
        header, *rows = lines(each)
        cells = (dict(zip(header, map(_number_or_text, row))) for row in rows)
        whose = str(each.picture), each.folder.name
        yield csv_lines([*whose, *(row.get(name, "") for name in columns)] for row in cells)


def _number_or_text(cell: str) -> Any:
    """As text, a negative number would be guarded like a formula."""
    with suppress(ValueError):
        return float(cell) if cell.startswith("-") else cell
    return cell


def _has_lost_rows(table: Path, batch: Sequence[Finished]) -> bool:
    """Whether an earlier table has the results of a picture that has now failed."""
    failed = {each.folder.name for each in batch if each.error}
    if not failed:
        return False
    with table.open(encoding="utf-8", errors="replace", newline="") as file:
        folders = {row[1] for row in csv.reader(file) if len(row) > 1}
    return any(name in folders or f"'{name}" in folders for name in failed)


def _rows(each: Finished, record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    common = {
        "picture": str(each.picture),
        "folder": "" if each.error else each.folder.name,
        "status": "failed" if each.error else "done",
        "error": (each.error or "").partition("\n")[0],
        **{f"{kind}_pixels": count for kind, count in record.get("pixels", {}).items()},
    }
    return (row | common for row in record.get("classes") or [{}])
