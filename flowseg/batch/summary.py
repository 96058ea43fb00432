"""What a batch writes about all its pictures: one table, and a contact sheet."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from flowseg.drawing.pages import render
from flowseg.files.ownership import Owner, point_out
from flowseg.files.writing import CSV_START, csv_lines
from flowseg.jobs.result_folders import read_record

SUMMARIES = TABLE, SHEET = "summary.csv", "contact-sheet.html"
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
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "batch")
        self.earlier_tables: list[Path] | None = None

    def withdraw(self) -> None:
        """The last batch's are about to be outdated. Its table stays until this batch has ended."""
        if self.earlier_tables is None:
            self.check(SUMMARIES)
            self.earlier_tables = self.set_aside([TABLE])
            self.remove([SHEET])

    def finished_without_digest(self, name: str) -> float | None:
        """The sheet is written last."""
        with suppress(OSError), (self.folder / name).open("rb") as file:
            if _MARKS[name] in file.read(400):
                return (self.folder / SHEET).stat().st_mtime
        return None

    def save(self, batch: Sequence[Finished]) -> None:
        first = next((each.record() for each in batch if not each.error), {})
        columns = [*_FIRST_COLUMNS, *first.get("class_columns", ()), *_LAST_COLUMNS]
        cards = []
        with self.staging() as stage:
            with stage.open(TABLE) as file:
                file.write(CSV_START + csv_lines([columns]))
                for each in batch:
                    record = each.record()
                    rows = _rows(each, record)
                    file.write(csv_lines([row.get(name, "") for name in columns] for row in rows))
                    cards.append(_Card.of(each, record))
            stage.add(SHEET, render("contact-sheet.html", cards=_doubtful_first(cards)))
            stage.commit()
        for table in self.earlier_tables or ():
            if _has_lost_rows(table, batch):
                point_out([table])
            else:
                table.unlink()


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


class _Card(NamedTuple):
    finished: Finished
    has_preview: bool
    classes: int
    rejected: float
    unmasked: float
    spread: float

    @classmethod
    def of(cls, each: Finished, record: dict[str, Any]) -> "_Card":
        pixels = record.get("pixels", {"labelled": 1, "rejected": 0, "masked": 0})
        valid = pixels["labelled"] + pixels["rejected"]
        rows = [row for row in record.get("classes", ()) if row.get("pixels")]
        return cls(
            each,
            "preview.png" in record.get("files", ()),
            len(rows),
            pixels["rejected"] / max(valid, 1),
            valid / sum(pixels.values()),
            sum(row.get("spread", 0) * row["pixels"] for row in rows) / max(pixels["labelled"], 1),
        )


def _doubtful_first(cards: Sequence[_Card]) -> Iterable[tuple[_Card, list[str]]]:
    """Each card with its doubts, ordered by how far it stands out from the batch."""
    done = [card for card in cards if not card.finished.error] or cards
    rejected, unmasked, spread, classes = (
        median(getattr(card, name) for card in done)
        for name in ("rejected", "unmasked", "spread", "classes")
    )

    def doubts(card: _Card) -> dict[str, float]:
        """A doubt is worth showing from 1."""
        if card.finished.error:
            return {"failed": 1e9}
        return {
            "everything is masked": 1e6 if card.unmasked == 0 else 0,
            "only one class": 2 if card.classes == 1 and classes > 1 else 0,
            "more rejected than usual": (card.rejected - rejected) / 0.05,
            "colours far from their classes": (card.spread - spread) / (0.5 * spread + 1),
            "an unusual masked area": abs(card.unmasked - unmasked) / (0.5 * unmasked + 0.01),
        }

    for card in sorted(cards, key=lambda card: -max(doubts(card).values())):
        yield card, [doubt for doubt, weight in doubts(card).items() if weight >= 1]
