"""Guards around a user's node, against state that its fingerprint cannot see."""

import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from flowseg.graph import libraries
from flowseg.graph.codec import digest_json
from flowseg.graph.fingerprint import Fingerprint, fingerprint
from flowseg.graph.node import AnyNode

FILES_READ: weakref.WeakKeyDictionary[AnyNode, str] = weakref.WeakKeyDictionary()
"""Nodes seen to read a file. They stay suspect, since they may have kept what they read."""

_refreshed_for: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_running: ContextVar[AnyNode | None] = ContextVar("running", default=None)
_CODE_SUFFIXES = (".py", ".pyc", ".nbi", ".nbc")
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")


def refresh_memoisers(found: Fingerprint) -> None:
    """Make Numba kernels and lru_caches forget what other code or constants gave them.

    Numba freezes constants into machine code, and its disk cache misses edits in other files.
    Left alone, it would put an old result under a new key.
    """
    for memoiser in reversed(found.memoisers):
        current = digest_json(fingerprint(memoiser).code)
        if _refreshed_for.get(memoiser) != current:
            (getattr(memoiser, "recompile", None) or memoiser.cache_clear)()
            _refreshed_for[memoiser] = current


@contextmanager
def watching_reads(node: AnyNode) -> Iterator[None]:
    """Note in FILES_READ if the node reads a file, whose contents are in no key."""
    _install_hook()
    token = _running.set(node)
    try:
        yield
    finally:
        _running.reset(token)


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or (node := _running.get()) is None:
        return
    file, _, flags = arguments
    if isinstance(file, int) or flags & (os.O_WRONLY | os.O_EXCL | os.O_TRUNC):
        return
    path = os.fsdecode(file)
    is_code = path.endswith(_CODE_SUFFIXES) or libraries.is_installed(path)
    is_system = path.startswith(_SYSTEM_FOLDERS) or Path(path).is_dir()
    if not (is_code or is_system or _is_importing()):
        FILES_READ[node] = path


def _is_importing() -> bool:
    """Whether a library is loading, or looking up what is installed."""
    frame: Any = sys._getframe()
    while frame and not str(frame.f_globals.get("__name__")).startswith("importlib."):
        frame = frame.f_back
    return frame is not None
