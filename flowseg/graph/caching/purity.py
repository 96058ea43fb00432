"""Watching a user's node as it runs, for state that its fingerprint cannot see."""

import os
import pickle
import random
import sys
import threading
import traceback
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from flowseg.graph.caching import disk, libraries
from flowseg.graph.caching.file_signs import sign_of_files
from flowseg.graph.caching.fingerprint import Fingerprint
from flowseg.graph.caching.memoisers import forget_results, keeps_results, refresh_memoisers
from flowseg.graph.plan import Task

_READS = {
    *("open", "os.listdir", "os.scandir", "glob.glob", "sqlite3.connect"),
    *("subprocess.Popen", "os.system", "socket.connect"),
}
_THREAD_STARTS = {"_thread.start_new_thread", "_thread.start_joinable_thread"}
_LOADERS = (
    *("importlib.metadata", "numba.", "linecache", "ctypes.", "threadpoolctl", "joblib.externals"),
)
_POOLS = {"threading", "_thread", "concurrent", "queue", "asyncio", "multiprocessing"}
_SYSTEM_FILES = ("/proc/", "/sys/", "/dev/null")
_NEVER_DRAW_UNASKED = {"numpy", "numba", "pydantic"}

_seen_impure: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
"""What nodes were seen to do. It holds for their memoisers too, which may have kept the outcome."""
_watches: dict[int, "Watch"] = {}
"""Of the users' nodes that are running, by thread."""
_started_under: weakref.WeakKeyDictionary[threading.Thread, "Watch"] = weakref.WeakKeyDictionary()


def outside_input(task: Task, found: Fingerprint) -> str | None:
    """Why a user's node depends on something that no key covers, if there is any sign of it."""
    for suspect in (task.node, *found.memoisers):
        if suspect in _seen_impure:
            return _seen_impure[suspect]
    return sign_of_files(task, found)


class Watch:
    """Over one call: whether it reads a file, asks another program or draws on shared state."""

    def __init__(self, task: Task, found: Fingerprint) -> None:
        self.task, self.found = task, found
        self.memoisers = set(filter(keeps_results, found.memoisers)) if found.memoisers else set()
        self.doubt: str | None = None
        """Why this call's result cannot be trusted, though the next one's may."""
        self.frame: FrameType | None = None
        """The caller's, while the node runs."""

    def distrust(self, cause: str) -> None:
        """For what another thread may have done. It holds for calls that share a memoiser too."""
        self.doubt = cause
        for other in list(_watches.values()):
            if other.memoisers & self.memoisers:
                other.doubt = cause

    def __enter__(self) -> None:
        _install_hook()
        if self.found.memoisers:
            refresh_memoisers(self.task, self.found)
        self._randomness = _random_states(self.found)
        # One node may run a pipeline of others.
        self._caller = _watch_that_called() if _watches else None
        self._displaced = _watches.get(threading.get_ident())
        self.frame = sys._getframe(1)
        _watches[threading.get_ident()] = self

    def __exit__(self, *error: object) -> None:
        self.frame = None
        _set_watch(self._displaced)
        if self._randomness and _random_states(self.found) != self._randomness:
            self.distrust("random state that it shares with other code changed while it ran")
        if self.doubt:
            forget_results(self.memoisers)
        seen = _seen_impure.get(self.task.node)
        if seen:
            _seen_impure.update(dict.fromkeys(self.found.memoisers, seen))
        if caller := self._caller:
            caller.doubt = caller.doubt or self.doubt
            if seen or self.task.paths:
                _seen_impure[caller.task.node] = seen or f"it reads {self.task.paths[0]}"


def _set_watch(watch: Watch | None) -> None:
    if watch:
        _watches[threading.get_ident()] = watch
    else:
        _watches.pop(threading.get_ident(), None)


@contextmanager
def unwatched() -> Iterator[None]:
    """For code that is called from within a node, and is no part of it."""
    watch = _watches.pop(threading.get_ident(), None)
    try:
        yield
    finally:
        _set_watch(watch)


def _random_states(found: Fingerprint) -> Any:
    """The global ones, if the node or its libraries could draw on them, and any that it holds."""
    libraries_may_draw = not found.packages <= _NEVER_DRAW_UNASKED or "random" in found.standard
    if not (libraries_may_draw or found.reaches_global_random or found.generators):
        return None
    held = [np.random.get_state(legacy=False), *found.generators]
    return random.getstate(), pickle.dumps(held)


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watches:
        return
    if event in _THREAD_STARTS:
        thread = getattr(arguments[0], "__self__", None)
        if isinstance(thread, threading.Thread) and (watch := _watch_that_called()):
            _started_under[thread] = watch
    elif event in _READS:
        own = _watches.get(threading.get_ident())
        for watch in [own] if own else _possible_employers():
            name = None if _is_loading_code(watch) else _name_read(event, arguments)
            if name is None or watch.task.covers(name):
                continue
            if watch is own:
                _seen_impure[watch.task.node] = f"it reads {name}"
            else:
                watch.distrust(f"a thread that may work for it read {name}")


def _watch_that_called() -> Watch | None:
    """That of the running node which this thread is in, or was started by."""
    watch = _watches.get(threading.get_ident()) or _started_under.get(threading.current_thread())
    return watch if watch and watch.frame else None


def _possible_employers() -> list[Watch]:
    """The running nodes for which this thread, that is in none of them, could be working.

    Besides threads of its own, a node can reach only the pool of a library or of a memoiser: one
    in a variable cannot be identified, so the node is uncached already.
    """
    if threading.current_thread() is threading.main_thread():
        return []
    starter, package = _watch_that_called(), _package_at_work()

    def may_employ(watch: Watch) -> bool:
        keeps_a_pool = bool(watch.memoisers and watch.found.standard & _POOLS)
        return watch is starter or keeps_a_pool or package in watch.found.packages

    return list(filter(may_employ, list(_watches.values())))


def _frames() -> Iterator[FrameType]:
    """This thread's, from the innermost."""
    return (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))


def _package_at_work() -> str | None:
    """The package whose code this thread was set to run, or flowseg if that has been called."""
    modules = (
        str(frame.f_globals.get("__name__"))
        for frame in _frames()
        if frame.f_globals is not globals()
    )
    packages = [module.partition(".")[0] for module in modules]
    outside = [package for package in packages if package not in sys.stdlib_module_names]
    return "flowseg" if "flowseg" in outside else next(reversed(outside), None)


def _is_loading_code(watch: Watch) -> bool:
    """Whether the event comes from an import, a compiler, a probe of the machine or the cache."""
    for frame in takewhile(lambda frame: frame is not watch.frame, _frames()):
        is_loader = str(frame.f_globals.get("__name__")).startswith(_LOADERS)
        if is_loader or frame.f_code.co_name == "_find_and_load" or frame.f_globals is vars(disk):
            return True
    return False


def _name_read(event: str, arguments: tuple[Any, ...]) -> str | None:
    """What an event reads, if that could change a result."""
    target = arguments[1] if event == "socket.connect" else arguments[0]
    name = os.fsdecode(target) if isinstance(target, bytes) else str(target)
    if event == "open":
        if isinstance(target, int) or arguments[2] & (os.O_WRONLY | os.O_EXCL | os.O_TRUNC):
            return None
        if name.startswith(_SYSTEM_FILES) or Path(name).is_dir():
            return None
    return None if libraries.is_installed(name) else name  # those count by their versions
