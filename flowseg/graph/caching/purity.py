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
from flowseg.graph.caching.memoisers import keeps_results, refresh_memoisers
from flowseg.graph.plan import Task

_READS = {
    *("open", "os.listdir", "os.scandir", "glob.glob", "sqlite3.connect"),
    *("subprocess.Popen", "os.system", "socket.connect"),
}
_THREAD_STARTS = {"_thread.start_new_thread", "_thread.start_joinable_thread"}
_LOADERS = (
    *("importlib.metadata", "numba.", "linecache", "ctypes.", "threadpoolctl", "joblib.externals"),
)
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
        self.doubt: str | None = None
        """Why this call's result cannot be trusted, though the next one's may."""
        self.frame: FrameType | None = None
        """The caller's, while the node runs."""

    def __enter__(self) -> None:
        _install_hook()
        if self.found.memoisers:
            refresh_memoisers(self.task, self.found)
        self._randomness = _random_states(self.found)
        # One node may run a pipeline of others.
        self._callers = _watches_over_this_thread() if _watches else []
        self._displaced = _watches.get(threading.get_ident())
        self.frame = sys._getframe(1)
        _watches[threading.get_ident()] = self

    def __exit__(self, *error: object) -> None:
        self.frame = None
        _set_watch(self._displaced)
        if self._randomness and _random_states(self.found) != self._randomness:
            # Any thread may have drawn, so this is not held against the node's later calls.
            self.doubt = "random state that it shares with other code changed while it ran"
            _seen_impure.update(
                {each: self.doubt for each in self.found.memoisers if keeps_results(each)}
            )
        seen = _seen_impure.get(self.task.node)
        if seen:
            _seen_impure.update(dict.fromkeys(self.found.memoisers, seen))
        for caller in self._callers:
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
        if isinstance(thread, threading.Thread) and (watches := _watches_over_this_thread()):
            _started_under[thread] = watches[0]
    elif event in _READS:
        for watch in _watches_over_this_thread():
            if _is_loading_code(watch):
                continue
            if (name := _name_read(event, arguments)) and not watch.task.covers(name):
                _seen_impure[watch.task.node] = f"it reads {name}"


def _watches_over_this_thread() -> list[Watch]:
    """Those of the running nodes for which this thread may be working."""
    if own := _watches.get(threading.get_ident()):
        return [own]
    running = list(_watches.values())
    starter = _started_under.get(threading.current_thread())
    if starter and starter.frame:
        return [starter]
    # A thread may outlive the call that started it, or be in a pool that a library keeps.
    node, library = starter and starter.task.node, _library_at_work() if running else None
    return [each for each in running if each.task.node is node or library in each.found.packages]


def _frames() -> Iterator[FrameType]:
    """This thread's, from the innermost."""
    return (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))


def _library_at_work() -> str | None:
    """The package whose code this thread was set to run, unless that is running flowseg."""
    modules = (
        str(frame.f_globals.get("__name__"))
        for frame in _frames()
        if frame.f_globals is not globals()
    )
    packages = [module.partition(".")[0] for module in modules]
    outside = [package for package in packages if package not in sys.stdlib_module_names]
    return outside[-1] if outside and "flowseg" not in outside else None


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
