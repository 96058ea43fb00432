"""Workers on this machine."""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any

from flowseg.base import threads
from flowseg.jobs.packing import LOST, pack, work

_PR_SET_PDEATHSIG = 1


class Processes:
    def __init__(self, job: Callable[..., Any], jobs: int) -> None:
        self.packed, self.jobs, self.window = pack(job), jobs, 4 * jobs
        self.budget = max(1, threads.available() // jobs)
        """Of threads, for each."""
        self.executor = self._executor()

    def assign(self, job: Callable[..., Any]) -> None:
        """Have the same workers do another job from now on."""
        self.packed = pack(job)

    def _executor(self) -> Any:
        from loky import ProcessPoolExecutor

        limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(self.budget))
        return ProcessPoolExecutor(
            self.jobs, initializer=_bind_to_parent, initargs=(os.getpid(),), env=limits
        )

    def start(self, item: Any) -> Callable[[], Any]:
        try:
            future = self.executor.submit(work, self.packed, self.budget, item)
        except BrokenExecutor:  # one death ends them all
            self.close()
            self.executor = self._executor()
            future = self.executor.submit(work, self.packed, self.budget, item)

        def wait() -> Any:
            with suppress(BrokenExecutor):
                return future.result()
            return LOST

        return wait

    def close(self) -> None:
        self.executor.shutdown(kill_workers=True)


def _bind_to_parent(parent: int) -> None:
    """However the parent ends, so does this worker."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.set_threshold(50_000)  # importing makes many objects and no garbage
    if sys.platform == "linux":  # this works even while a node holds the GIL
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
