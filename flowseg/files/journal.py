"""What a run over many pictures has finished so far, from which it resumes if it is interrupted."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any


class Journal:
    """Entries are found by signature, so none outlives a change to code, settings or data."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offsets: dict[str, int] = {}
        with suppress(FileNotFoundError), path.open("rb") as file:
            for line in file:
                with suppress(ValueError, LookupError, TypeError):  # cut off by the interruption
                    self._offsets[json.loads(line)[0]] = file.tell() - len(line)

    def __len__(self) -> int:
        """The number of entries from earlier runs."""
        return len(self._offsets)

    def __contains__(self, signature: str | None) -> bool:
        return signature in self._offsets

    def __getitem__(self, signature: str) -> Any:
        with self.path.open("rb") as file:
            file.seek(self._offsets[signature])
            return json.loads(file.readline())[1]

    def add(self, signature: str, entry: Any) -> None:
        with suppress(OSError), self.path.open("ab") as file:  # a full disk costs only the resuming
            file.write(b"\n" + json.dumps([signature, entry]).encode())
