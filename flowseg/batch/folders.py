"""A batch's output folder: which subfolder is whose."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from flowseg.batch.job import Product
from flowseg.batch.records import ResultFolder, is_result, read_record
from flowseg.batch.summary import SUMMARIES
from flowseg.errors import InputError
from flowseg.files.file import File
from flowseg.paths import seen_from


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.resolved = path, path.resolve()

    def holds_result(self, file: Path) -> bool:
        """Whether flowseg wrote this file into this output folder."""
        file = file.resolve()
        return file.parent.parent == self.resolved and is_result(file)

    def assign(self, pictures: Sequence[Path]) -> list[str]:
        """A subfolder for each picture: its stem, or stem-2 and so on where that is another's."""
        wanted = {seen_from(self.resolved, picture): picture for picture in pictures}
        names: dict[Path, str] = {}
        taken = set(SUMMARIES)
        stems = {_stem(picture).casefold() for picture in pictures}
        for entry in sorted(self.path.iterdir()):
            record = read_record(entry)
            if record.get("source") in wanted and wanted[record["source"]] not in names:
                names[wanted[record["source"]]] = entry.name
            if record and entry.name.casefold() in stems and not self._source_exists(record):
                names |= self._adopt(entry.name, record, pictures, names)
            if record or not entry.is_dir():
                taken.add(entry.name.casefold())
        last: dict[str, int] = {}
        for picture in pictures:
            name = stem = _stem(picture)
            while picture not in names:
                if name.casefold() not in taken and (name == stem or name.casefold() not in stems):
                    names[picture] = name
                    taken.add(name.casefold())
                else:
                    last[stem] = last.get(stem, 1) + 1
                    name = f"{stem}-{last[stem]}"
        return [names[picture] for picture in pictures]

    def _source_exists(self, record: dict[str, Any]) -> bool:
        return (self.resolved / str(record["source"])).exists()

    def _adopt(
        self, name: str, record: dict[str, Any], pictures: Sequence[Path], names: Collection[Path]
    ) -> dict[Path, str]:
        """A picture that has moved keeps its folder."""
        digests = [given["sha256"] for given in record.get("inputs", {}).values()][:1]
        for picture in pictures:
            with suppress(InputError):
                if (
                    _stem(picture) == name
                    and picture not in names
                    and File(picture).sha256 in digests
                ):
                    return {picture: name}
        return {}

    def write(self, name: str, picture: Path, product: Product, inputs: Collection[Path]) -> None:
        folder = ResultFolder(self.path / name, inputs)
        record = product.record | {"source": seen_from(self.resolved, picture)}
        try:
            folder.save(product.files, record)
        except OSError as error:
            cause = f"{folder.folder} cannot be written: {error.strerror}"
            raise InputError(f"{picture}: {cause}.") from None

    def others(self, names: Collection[str]) -> Iterator[tuple[str, Path, dict[str, Any]]]:
        """The name, picture and record of each result folder besides these."""
        for entry in sorted(self.path.iterdir()):
            if entry.name not in names and (record := read_record(entry)):
                yield entry.name, (self.resolved / str(record["source"])).resolve(), record


def _stem(picture: Path) -> str:
    return picture.stem.encode(errors="ignore").decode().strip(". ") or "picture"
