"""One digest of flowseg's own source, which stands for the code of every built-in node."""

import hashlib
import os
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent
_FILES = sorted(map(str, _ROOT.rglob("*.py")))


def _stamps() -> list[tuple[int, int, int]]:
    stats = map(os.stat, _FILES)
    return [(stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size) for stat in stats]


_STAMPS_AT_IMPORT = _stamps()


@cache
def _digest() -> str:
    hashes = [hashlib.sha256(Path(file).read_bytes()).digest() for file in _FILES]
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def digest() -> str | None:
    """The digest, or None once a file has changed: modules load lazily, so old and new may mix."""
    try:
        found = _digest()
        return found if _stamps() == _STAMPS_AT_IMPORT else None
    except OSError:
        return None
