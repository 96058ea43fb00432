"""One digest of flowseg's own source, which stands for the code of every built-in node."""

import hashlib
import os
import re
import sys
from collections.abc import Mapping
from functools import cache
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

VERSION = "0.1.0"
ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(
    r"\n *(?:from (?!flowseg)([\w.]+) import|import (?!flowseg)([\w.]+)(?: as (\w+))?(?=\n))"
)
_FILES = sorted(
    f"{folder}{os.sep}{name}"
    for folder, _, names in os.walk(ROOT)
    # Only a wheel has the pipelines in here, and its digest must be that of a checkout.
    if folder != f"{ROOT}{os.sep}pipelines"
    for name in names
    if name.endswith(".py")
)


def _stamps() -> list[tuple[int, int, int]]:
    stats = map(os.stat, _FILES)
    return [(stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size) for stat in stats]


_STAMPS_AT_IMPORT = _stamps()
_STAMPED = frozenset(_FILES)


@cache
def _texts() -> list[bytes]:
    return [Path(file).read_bytes() for file in _FILES]


@cache
def digest_as_first_read() -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(text).digest() for text in _texts())).hexdigest()


@cache
def library_names() -> frozenset[str]:
    """The libraries that flowseg's source imports, and the dotted names that it uses in them."""
    names: set[str] = set()
    for text in map(bytes.decode, _texts()):
        for origin, module, alias in _IMPORT.findall(text):
            imported = origin or module
            if imported.partition(".")[0] in sys.stdlib_module_names:
                continue
            names.add(imported)
            uses = re.findall(rf"{alias or module}(\.[\w.]*\w)", text) if module else ()
            names.update(module + use for use in uses)
    with_parents = (accumulate(name.split("."), "{}.{}".format) for name in names)
    return frozenset(chain.from_iterable(with_parents))


def covers(namespace: Mapping[str, Any]) -> bool:
    """Whether the digest covers the module that has these globals."""
    return namespace.get("__file__") in _STAMPED


def digest() -> str | None:
    """The digest, or None once a file has changed: modules load lazily, so old and new may mix."""
    try:
        found = digest_as_first_read()
        return found if _stamps() == _STAMPS_AT_IMPORT else None
    except OSError:
        return None
