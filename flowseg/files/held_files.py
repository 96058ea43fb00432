"""Files that a user has open to edit."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from flowseg.files.ownership import Owner


class HeldFiles(Owner):
    """It replaces only what is as it was last seen, whoever wrote that."""

    def __init__(self, folder: Path, seen: Mapping[str, bytes] | None = None) -> None:
        """`seen` has the content of each file as it was read."""
        super().__init__(folder, "edit")
        self.digests = {
            name: hashlib.sha256(content).hexdigest() for name, content in (seen or {}).items()
        }

    def written(self) -> Mapping[str, str]:
        return self.digests

    def _objection(self, path: Path, expected: str | None) -> str | None:
        if expected is None:
            return "exists already"
        return super()._objection(path, expected) and "has changed on disk meanwhile"

    def note(self, staged: Mapping[str, Path]) -> None:
        for name, path in staged.items():
            if os.path.isfile(self.folder / name):  # noqa: PTH113  (it never raises)
                shutil.copymode(self.folder / name, path)
            self.digests[name] = self.digest(path)
