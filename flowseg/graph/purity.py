"""Guards around a user's node, against state that its fingerprint cannot see."""

import os
import pickle
import random
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from flowseg.graph import libraries, named_files
from flowseg.graph.codec import digest_json
from flowseg.graph.file_signs import sign_of_files
from flowseg.graph.fingerprint import Fingerprint, fingerprint
from flowseg.graph.plan import Task

_seen_impure: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
"""What nodes were seen to do. It holds for their memoisers too, which may have kept the outcome."""
_refreshed_for: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_running: dict[int, Task] = {}
"""By thread."""

_READS = {
    *("open", "os.listdir", "os.scandir", "glob.glob", "sqlite3.connect"),
    *("subprocess.Popen", "os.system", "socket.connect"),
}
_LOADERS = (
    "importlib.metadata",
    "numba.",
    "linecache",
    "ctypes.",
    "threadpoolctl",
    "joblib.externals",
    "flowseg.graph.cache",
)
_SYSTEM_FILES = ("/proc/", "/sys/", "/dev/null")


def outside_input(task: Task, found: Fingerprint) -> str | None:
    """Why a user's node depends on something that no key covers, if there is any sign of it."""
    for suspect in (task.node, *found.memoisers):
        if suspect in _seen_impure:
            return _seen_impure[suspect]
    return sign_of_files(task, found)


@contextmanager
def watching(task: Task, found: Fingerprint) -> Iterator[None]:
    """Note it if a user's node reads a file, asks another program or draws on shared randomness."""
    _install_hook()
    _refresh_memoisers(task, found)
    thread, randomness = threading.get_ident(), _random_states(found)
    outer, _running[thread] = _running.get(thread), task
    try:
        yield
    finally:
        del _running[thread]
        if _random_states(found) != randomness:
            _seen_impure[task.node] = "it draws on random state that it shares with other code"
        suspects = [*found.memoisers]
        if outer:  # one node ran a pipeline of others
            _running[thread] = outer
            suspects.append(outer.node)
            if task.paths:
                _seen_impure[outer.node] = f"it reads {task.paths[0]}"
        if task.node in _seen_impure:
            _seen_impure.update(dict.fromkeys(suspects, _seen_impure[task.node]))


def _random_states(found: Fingerprint) -> Any:
    """The global ones, which a library may use too, and any that the node holds."""
    if not (found.packages or "random" in found.standard):
        return None
    held = [np.random.get_state(legacy=False), *found.generators]
    return random.getstate(), pickle.dumps(held)


def _refresh_memoisers(task: Task, found: Fingerprint) -> None:
    """Make Numba kernels and lru_caches forget what other code, constants or files gave them.

    Numba freezes constants into machine code, and its disk cache misses edits in other files.
    Left alone, it would put an old result under a new key.
    """
    files = named_files.identities(task) if found.memoisers else None
    for memoiser in reversed(found.memoisers):
        is_kernel = hasattr(memoiser, "recompile")
        current = digest_json([fingerprint(memoiser).code, None if is_kernel else files])
        if _refreshed_for.get(memoiser) == current:
            continue
        if is_kernel:
            memoiser._cache.disable()  # nothing on disk can be trusted, and the disk may be full
            memoiser._cache.flush = lambda: None
            memoiser.recompile()
        else:
            memoiser.cache_clear()
        _refreshed_for[memoiser] = current


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _running or event not in _READS or _is_loading_code():
        return
    target = arguments[1] if event == "socket.connect" else arguments[0]
    name = os.fsdecode(target) if isinstance(target, bytes) else str(target)
    if event == "open":
        if isinstance(target, int) or arguments[2] & (os.O_WRONLY | os.O_EXCL | os.O_TRUNC):
            return
        if name.startswith(_SYSTEM_FILES) or Path(name).is_dir():
            return
    if not libraries.is_installed(name):  # an installed package's files count by its version
        own = _running.get(threading.get_ident())
        for task in [own] if own else list(_running.values()):  # a thread that one of them started
            if not task.covers(name):
                _seen_impure[task.node] = f"it reads {name}"


def _is_loading_code() -> bool:
    """Whether the event comes from an import, a compiler, a probe of the machine or the cache."""
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "flowseg.graph.invoke":
        module = str(frame.f_globals.get("__name__"))
        if frame.f_code.co_name == "_find_and_load" or module.startswith(_LOADERS):
            return True
        frame = frame.f_back
    return False
