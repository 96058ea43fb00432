"""Each image's results, noted as they come, from which an interrupted study resumes."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any


class Journal:
    """Entries are found by signature, so none outlives a change to code, settings or data."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offsets: dict[str, int] = {}
        with path.open("ab+") as file:
            file.seek(0)
            for line in file:
                with suppress(ValueError, LookupError, TypeError):  # cut off by the interruption
                    self._offsets[json.loads(line)["signature"]] = file.tell() - len(line)
            file.write(b"\n")

    def __len__(self) -> int:
        """The number of entries from earlier runs."""
        return len(self._offsets)

    def __contains__(self, signature: str | None) -> bool:
        return signature in self._offsets

    def __getitem__(self, signature: str) -> dict[str, Any]:
        with self.path.open("rb") as file:
            file.seek(self._offsets[signature])
            return dict(json.loads(file.readline()))

    def add(self, entry: dict[str, Any]) -> None:
        if entry["signature"] and not any("error" in row for row in entry["rows"]):
            with self.path.open("ab") as file:
                file.write(json.dumps(entry).encode() + b"\n")
