"""One digest of flowseg's own source, which stands for the code of every built-in node."""

import hashlib
import os
import re
import sys
from functools import cache
from itertools import accumulate
from pathlib import Path

_ROOT = Path(__file__).parent
_IMPORT = re.compile(r"\n *(?:from ([\w.]+) import|import ([\w.]+)(?: as (\w+))?(?=\n))")
_FILES = sorted(map(str, _ROOT.rglob("*.py")))


def _stamps() -> list[tuple[int, int, int]]:
    stats = map(os.stat, _FILES)
    return [(stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size) for stat in stats]


_STAMPS_AT_IMPORT = _stamps()


@cache
def _texts() -> list[bytes]:
    return [Path(file).read_bytes() for file in _FILES]


@cache
def _digest() -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(text).digest() for text in _texts())).hexdigest()


@cache
def library_names() -> frozenset[str]:
    """The libraries that flowseg's source imports, and the dotted names that it uses in them."""
    text = b"\n".join(_texts()).decode()
    names: set[str] = set()
    for origin, module, alias in set(_IMPORT.findall(text)):
        if (origin or module).partition(".")[0] not in ("flowseg", *sys.stdlib_module_names):
            uses = re.findall(rf"{alias or module}(\.[\w.]*\w)", text) if module else []
            names |= {origin or module, *(module + use for use in uses)}
    return frozenset(each for name in names for each in accumulate(name.split("."), "{}.{}".format))


def digest() -> str | None:
    """The digest, or None once a file has changed: modules load lazily, so old and new may mix."""
    try:
        found = _digest()
        return found if _stamps() == _STAMPS_AT_IMPORT else None
    except OSError:
        return None
