"""A batch's output folder: which subfolder is whose."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from flowseg.base.paths import seen_from
from flowseg.batch.picture_job import PictureFiles
from flowseg.batch.summary import SUMMARIES
from flowseg.errors import FlowsegError, InputError
from flowseg.files.file import File
from flowseg.jobs.cases import digest_of
from flowseg.jobs.job import Done
from flowseg.jobs.listing import Listed, as_file_name
from flowseg.jobs.result_folders import ResultFolder, is_result, picture_file, read_record

Source = str | dict[str, Any]
"""What run.json knows a picture by: its relative path, or what it was given as in memory."""


class Subfolder(NamedTuple):
    folder: Path
    source: Source

    def has_results_of(self, signature: str) -> bool:
        record = read_record(self.folder)
        is_current = record.get("signature") == signature
        return is_current and all((self.folder / name).exists() for name in record["files"])

    def take(self, done: Done[PictureFiles]) -> str | None:
        """Write a picture's results, or else say why there are none."""
        if done.product is None:
            return str(done.error)
        inputs = {Path(file.path).resolve() for file in done.case.files.values()}
        record = done.product.record | {"signature": done.signature, "source": self.source}
        try:
            ResultFolder(self.folder, inputs).save(done.product.files, record)
        except FlowsegError as error:
            return str(error)
        except OSError as error:
            return f"{done.case}: {self.folder} cannot be written: {error.strerror}."
        return None


class Subfolders:
    def __init__(self, path: Path) -> None:
        self.path, self.resolved = path, path.resolve()

    def holds_result(self, file: Path) -> bool:
        """Whether flowseg wrote this file into this output folder."""
        file = file.resolve()
        return file.parent.parent == self.resolved and is_result(file)

    def assign(self, pictures: Sequence[Listed]) -> list[Subfolder]:
        """A subfolder for each picture: its stem, or stem-2 and so on where that is another's."""
        sources = list(map(self._source, pictures))
        names, taken = self._earlier_names(pictures, sources)
        stems = {_stem(picture).casefold() for picture in pictures}
        last: dict[str, int] = {}
        for index, picture in enumerate(pictures):
            name = stem = _stem(picture)
            while index not in names:
                if name.casefold() not in taken and (name == stem or name.casefold() not in stems):
                    names[index] = name
                    taken.add(name.casefold())
                else:
                    last[stem] = last.get(stem, 1) + 1
                    name = f"{stem}-{last[stem]}"
        return [Subfolder(self.path / names[index], source) for index, source in enumerate(sources)]

    def _source(self, picture: Listed) -> Source:
        if picture.path:
            return seen_from(self.resolved, picture.path)
        if picture.is_named:
            return {"name": picture.name}
        # The first of another list is another picture, whose results must not replace these.
        return {"name": picture.name, "sha256": digest_of(picture.given)}

    def _earlier_names(
        self, pictures: Sequence[Listed], sources: Sequence[Source]
    ) -> tuple[dict[int, str], set[str]]:
        """The subfolders that pictures have already, by index, and all names that are not free."""
        indices = {json.dumps(source): index for index, source in enumerate(sources)}
        by_stem: dict[str, list[int]] = defaultdict(list)
        for index, picture in enumerate(pictures):
            by_stem[_stem(picture)].append(index)
        names: dict[int, str] = {}
        taken = set(SUMMARIES)
        for entry in sorted(self.path.iterdir()):
            record = read_record(entry)
            if record or not entry.is_dir():
                taken.add(entry.name.casefold())
            if not record:
                continue
            owner = indices.get(json.dumps(record["source"]))
            if owner is None:
                namesakes = (index for index in by_stem.get(entry.name, ()) if index not in names)
                owner = next(
                    (i for i in namesakes if self._has_moved(pictures[i], entry, record)), None
                )
            if owner is not None:
                names.setdefault(owner, entry.name)
        return names, taken

    def _has_moved(self, picture: Listed, folder: Path, record: dict[str, Any]) -> bool:
        """Whether this is the file that a folder is of, which is no longer where it was."""
        earlier = picture_file(self.resolved / folder.name, record)
        if picture.path and earlier and not earlier.exists():
            digests = [given["sha256"] for given in record.get("inputs", {}).values()]
            with suppress(InputError):
                return File(picture.path).sha256 in digests[:1]
        return False

    def others(self, names: Collection[str]) -> Iterator[tuple[str, Path | None, dict[str, Any]]]:
        """The name, picture file and record of each result folder besides these."""
        for entry in sorted(self.resolved.iterdir()):
            if entry.name not in names and (record := read_record(entry)):
                yield entry.name, picture_file(entry, record), record


def _stem(picture: Listed) -> str:
    if picture.path:
        stem = picture.path.stem
    else:
        stem = as_file_name(re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", picture.name)).stem[:60]
    return stem.encode(errors="ignore").decode().strip(". ") or "picture"
