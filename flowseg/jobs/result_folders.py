"""One picture's result folder, which is known by its run.json."""

import hashlib
import json
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from flowseg.files import examples
from flowseg.files.ownership import Owner, hidden_name, uninterrupted
from flowseg.files.writing import json_file
from flowseg.jobs.listing import as_file_name

RECORD = "run.json"


def read_record(folder: Path) -> dict[str, Any]:
    """The run.json of a result folder, or nothing for any other folder."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        is_ours = "flowseg" in record["versions"] and all(
            Path(name).name == name for name in record["files"]
        )
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    return dict(record) if is_ours and "source" in record else {}


def is_result(file: Path) -> bool:
    """Whether flowseg wrote this file."""
    is_example = (file.parent / examples.MARKER).exists()
    return is_example or file.name in read_record(file.parent).get("files", ())


def source_of(file: Path) -> Path:
    """The picture that a result is of. Any other file stands for itself."""
    record = read_record(file.parent)
    if file.name not in record.get("files", ()):
        return file
    return picture_file(file.resolve().parent, record) or as_file_name(
        str(record["source"].get("name"))
    )


def picture_file(folder: Path, record: Mapping[str, Any]) -> Path | None:
    """The file that a result folder is of, or None if its picture was given in memory."""
    source = record["source"]
    return None if isinstance(source, dict) else (folder.parent / str(source)).resolve()


class ResultFolder(Owner):
    """Its digests are in its run.json, so that they travel with it."""

    def __init__(self, folder: Path, inputs: Collection[Path]) -> None:
        super().__init__(folder, "run", inputs)
        self.earlier = read_record(folder)
        self.record: dict[str, Any] = {}

    def save(self, files: Mapping[str, bytes], record: dict[str, Any]) -> None:
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        record = record | {"files": list(files), "sha256": digests}
        self.record = record | {"sha256": digests | {RECORD: _digest_of_record(record)}}
        files = {**files, RECORD: json_file(self.record)}
        if self.folder.exists():
            self.write(files, stale=self.earlier.get("files", ()))
        else:
            self._create(files)

    def _create(self, files: Mapping[str, bytes]) -> None:
        partial = self.folder.with_name(hidden_name())
        with uninterrupted():
            try:
                partial.mkdir()
                for name, content in files.items():
                    (partial / name).write_bytes(content)
                partial.rename(self.folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)

    def written(self) -> Mapping[str, str]:
        return dict(self.earlier.get("sha256", {}))

    def finished_without_digest(self, name: str) -> float | None:
        is_listed = self.earlier and name in (*self.earlier["files"], RECORD)
        return (self.folder / RECORD).stat().st_mtime if is_listed else None

    def digest(self, path: Path) -> str:
        return _digest_of_record(self.earlier) if path.name == RECORD else super().digest(path)

    def note(self, staged: Mapping[str, Path]) -> None:
        """Should the process die, this marks the folder as unfinished, and says what is ours."""
        files = list(dict.fromkeys([*self.earlier.get("files", ()), *self.record["files"]]))
        unfinished = {key: self.record[key] for key in ("format", "versions", "source")}
        with self.staging() as stage:
            stage.add(RECORD, [json_file(unfinished | {"files": files})])
            stage.paths[RECORD].replace(self.folder / RECORD)


def _digest_of_record(record: Mapping[str, Any]) -> str:
    """Of all but this digest itself."""
    others = {name: digest for name, digest in record["sha256"].items() if name != RECORD}
    return hashlib.sha256(json_file({**record, "sha256": others})).hexdigest()
