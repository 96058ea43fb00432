"""A thread that does only the newest job that it was given."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from flowseg.errors import CancelledError

Job = Callable[[threading.Event], None]
"""It is given the event that cancels it."""


class _Outdated(threading.Event):
    """It reads as set only once the job has had some time."""

    def __init__(self, patience: float) -> None:
        super().__init__()
        self.deadline = monotonic() + patience

    def is_set(self) -> bool:
        return super().is_set() and monotonic() >= self.deadline


class Worker:
    def __init__(
        self, failed: Callable[[str], None], *, patience: float = 0, delay: float = 0
    ) -> None:
        """An outdated job may go on for `patience` seconds. A job first waits out `delay`."""
        self._failed, self._patience, self._delay = failed, patience, delay
        self._changed = threading.Condition()
        self._next: Job | None = None
        self._running: threading.Event | None = None
        self._due, self._is_stopped = 0.0, False
        self._thread = threading.Thread(target=self._work, daemon=True)

    @property
    def is_idle(self) -> bool:
        with self._changed:
            return not (self._next or self._running)

    def submit(self, job: Job | None) -> None:
        """In place of any that has not started. None only withdraws those."""
        with self._changed:
            self._next, self._due = job, monotonic() + self._delay
            if self._running:
                self._running.set()
            self._changed.notify()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._is_stopped = True
        self.submit(None)
        self._thread.join(1)  # a node cannot be interrupted

    @contextmanager
    def excused(self) -> Iterator[None]:
        """An error is told to the user, and ends only the block. A user's type draws itself."""
        try:
            yield
        except CancelledError:
            raise
        except Exception as error:
            logging.getLogger("flowseg").exception("The editor met an error.")
            self._failed(f"{type(error).__name__}: {error}")

    def _work(self) -> None:
        while job := self._await_job():
            assert self._running
            with suppress(CancelledError), self.excused():
                job(self._running)

    def _await_job(self) -> Job | None:
        with self._changed:
            self._running = None
            while not self._is_stopped:
                if self._next and monotonic() >= self._due:
                    job, self._next, self._running = self._next, None, _Outdated(self._patience)
                    return job
                self._changed.wait(self._due - monotonic() if self._next else None)
        return None
