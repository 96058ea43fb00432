"""Recognising the folders and files that flowseg wrote, by their run.json."""

import json
from pathlib import Path
from typing import Any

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
    return file.name in read_record(file.parent).get("files", ())


def source_of(file: Path) -> Path:
    """The picture that a result is of. Any other file stands for itself."""
    record = read_record(file.parent)
    is_ours = file.name in record.get("files", ())
    return (file.resolve().parent.parent / str(record["source"])).resolve() if is_ours else file
