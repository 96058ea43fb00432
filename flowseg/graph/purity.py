"""Guards around a user's node, against state that its fingerprint cannot see."""

import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from flowseg.graph import libraries
from flowseg.graph.codec import digest_json
from flowseg.graph.fingerprint import Fingerprint, fingerprint
from flowseg.graph.node import AnyNode
from flowseg.graph.plan import Task

_seen_reading: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
"""Nodes seen to read something, and their memoisers, which may have kept what was read."""
_refreshed_for: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_running: dict[int, AnyNode] = {}
"""By thread."""

_READS = {
    *("open", "os.listdir", "os.scandir", "glob.glob", "sqlite3.connect"),
    *("subprocess.Popen", "os.system", "socket.connect"),
}
_CODE_SUFFIXES = (".py", ".pyc", ".nbi", ".nbc")
_LOADERS = (
    "importlib.metadata",
    "numba.",
    "ctypes.",
    "threadpoolctl",
    "joblib.externals",
    "flowseg.graph.cache",
)
_SYSTEM_FILES = ("/proc/", "/sys/", "/dev/null")


def outside_input(task: Task, found: Fingerprint) -> str | None:
    """Something that a user's node depends on and no key covers, if there is any sign of one."""
    for suspect in (task.node, *found.memoisers):
        if suspect in _seen_reading:
            for memoiser in found.memoisers:
                _seen_reading.setdefault(memoiser, _seen_reading[suspect])
            return _seen_reading[suspect]
    # Compiled code reads unseen, so with any further library a file's name is sign enough.
    texts = [*found.texts, *_texts_in(task.settings_json)] if found.libraries else []
    return next((text for text in texts if "." in text and os.path.isfile(text)), None)  # noqa: PTH113


def _texts_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _texts_in(part)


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
    """Note it if the node reads a file, lists a folder, or asks another program."""
    _install_hook()
    thread = threading.get_ident()
    outer, _running[thread] = _running.get(thread), node
    try:
        yield
    finally:
        del _running[thread]
        if outer:  # one node ran a pipeline of others
            _running[thread] = outer
            if node in _seen_reading:
                _seen_reading[outer] = _seen_reading[node]


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _running or event not in _READS or _is_loading_code():
        return
    target = arguments[event == "socket.connect"]
    name = os.fsdecode(target) if isinstance(target, bytes) else str(target)
    if event == "open":
        if isinstance(target, int) or arguments[2] & (os.O_WRONLY | os.O_EXCL | os.O_TRUNC):
            return
        if name.endswith(_CODE_SUFFIXES) or name.startswith(_SYSTEM_FILES) or Path(name).is_dir():
            return
    if not libraries.is_installed(name):  # an installed package's files count by its version
        own = _running.get(threading.get_ident())
        for node in [own] if own else list(_running.values()):  # a thread that one of them started
            _seen_reading[node] = name


def _is_loading_code() -> bool:
    """Whether the event comes from an import, a compiler, a probe of the machine or the cache."""
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "flowseg.graph.invoke":
        module = str(frame.f_globals.get("__name__"))
        if frame.f_code.co_name == "_find_and_load" or module.startswith(_LOADERS):
            return True
        frame = frame.f_back
    return False
