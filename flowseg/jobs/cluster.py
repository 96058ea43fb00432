"""The workers of a Dask cluster.

Each item is pinned to one worker. Left to itself, Dask would carry a fatal picture from worker to
worker, blame every task that waited beside it, and wait for ever once none is left.
"""

import logging
import platform
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from flowseg.base import source
from flowseg.errors import FlowsegError, UsageError
from flowseg.graph.caching import libraries
from flowseg.graph.caching.recipes import fingerprint_of
from flowseg.graph.plan import Plan
from flowseg.jobs.packing import LOST, pack, work

ANSWER_SECONDS = 30
"""How long the scheduler may take to answer, a worker may pause, and no worker be left."""


class _Worker(NamedTuple):
    threads: int
    job: Any
    """The future of the packed job, which is sent once."""


def _environment(names: list[str]) -> dict[str, str | None]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"flowseg": source.digest(), "Python": python, **libraries.versions_of(names)}


def _is_not_of_a_lost_result(record: logging.LogRecord) -> bool:
    """Dask leaves a task behind when a worker dies while its result is being fetched."""
    return not (record.exc_info and type(record.exc_info[1]).__name__ == "AllExit")


class Cluster:
    def __init__(self, address: str, job: Callable[..., Any], plan: Plan, jobs: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError(
                '--scheduler needs Dask. Install flowseg with its "dask" extra.'
            ) from None
        self.address, self.jobs = address, jobs
        self.packed = pack(job, [path for task in plan.tasks.values() for path in task.paths])
        nodes = {task.node for task in plan.tasks.values()}
        used = {name for node in nodes for name in fingerprint_of(node).libraries}
        self.needed = sorted({*libraries.base_versions(), *used} - {"python"})
        self.workers: dict[str, _Worker] = {}
        self.refused: dict[str, str] = {}
        """Why, by address."""
        self.load = Counter[str]()
        self.paused_since: dict[str, float] = {}
        self.surveyed, self.has_started = 0.0, False
        # It would log tracebacks of the losses that are put into words here.
        self.log = logging.getLogger("distributed.client")
        try:
            self.client: Any = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address}: {error}") from None
        self.log.disabled = True
        logging.getLogger("asyncio").addFilter(_is_not_of_a_lost_result)
        try:
            if not self._await_workers():
                raise UsageError(f'{address} has no workers. Start one with "dask worker".')
            if self.refused:
                raise UsageError(next(iter(self.refused.values())))
        except BaseException:
            self.close()
            raise
        self.has_started = True

    @property
    def window(self) -> int:
        return 2 * (self.jobs or max(sum(worker.threads for worker in self.workers.values()), 1))

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise FlowsegError(
                f"The Dask scheduler at {self.address} no longer answers. "
                "What is finished stays: run the same command again to resume."
            ) from None

    def _survey(self) -> None:
        """Forget the workers that have gone, and admit those that have come."""
        with self._talking():
            present = self._threads_at_work()
            for gone in self.workers.keys() - present.keys():
                logging.getLogger("flowseg").warning(f"The Dask worker at {gone} was lost.")
                del self.workers[gone]
            if new := list(present.keys() - self.workers.keys() - self.refused.keys()):
                options = {"on_error": "return", "callback_timeout": 4 * ANSWER_SECONDS}
                answers = self.client.run(_environment, self.needed, workers=new, **options)
                for address, answer in answers.items():
                    if not isinstance(answer, OSError):  # or it has gone already
                        self._admit(address, present[address], answer)
        self.surveyed = time.monotonic()

    def _threads_at_work(self) -> dict[str, int]:
        """By address. A worker that is short of memory pauses, and without a nanny stays so."""
        listed = self.client.sync(self.client.scheduler.identity, callback_timeout=ANSWER_SECONDS)
        workers, now = listed["workers"], time.monotonic()
        paused = (address for address in workers if workers[address].get("status") == "paused")
        self.paused_since = {address: self.paused_since.get(address, now) for address in paused}
        return {
            address: worker["nthreads"]
            for address, worker in workers.items()
            if self.paused_since.get(address, now) >= now - ANSWER_SECONDS
        }

    def _admit(self, address: str, threads: int, answer: Any) -> None:
        theirs, ours = answer if isinstance(answer, dict) else {}, _environment(self.needed)
        if theirs.get("flowseg") != ours["flowseg"]:
            cause = "needs this same version of flowseg"
        elif different := [each for each in ours if theirs.get(each) != ours[each]]:
            versions = (f"{n} {theirs.get(n) or 'missing'}, not {ours[n]}" for n in different[:8])
            cause = f"has other libraries, which could change results: {'; '.join(versions)}"
        else:
            job = self.client.submit(bytes, self.packed, workers=[address], pure=False)
            self.workers[address] = _Worker(threads, job)
            return
        self.refused[address] = f"The worker at {address} {cause}."
        if self.has_started:  # it came late, and the others can go on without it
            logging.getLogger("flowseg").warning(f"{self.refused[address]} It is not used.")

    def _await_workers(self) -> bool:
        deadline = time.monotonic() + ANSWER_SECONDS
        self._survey()
        while not (self.workers or (self.refused and not self.has_started)):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.5)
            self._survey()
        return True

    def start(self, item: Any) -> Callable[[], Any]:
        is_due = not self.workers or time.monotonic() > self.surveyed + 1
        if is_due and not self._await_workers():
            raise FlowsegError(
                f"The Dask cluster at {self.address} has lost all its workers, or they are out of "
                "memory. What is finished stays: start some, and run the same command to resume."
            )
        address = min(self.workers, key=lambda each: self.load[each] / self.workers[each].threads)
        with self._talking():
            job = self.workers[address].job
            future = self.client.submit(work, job, 1, item, workers=[address], pure=False)
        self.load[address] += 1
        return lambda: self._wait(future, address)

    def _wait(self, future: Any, address: str) -> Any:
        from distributed import KilledWorker

        seconds = 1
        try:
            while address in self.workers:
                with self._talking(), suppress(TimeoutError):
                    return future.result(timeout=seconds)
                seconds = 2 * seconds if future.done() else 1  # a large result takes time to come
                self._survey()
        except KilledWorker:  # each time by a new worker at the same address
            self.workers.pop(address, None)
        finally:
            self.load[address] -= 1
            future.release()
        return LOST

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may have gone
            self.client.close(timeout=5)
        self.log.disabled = False
