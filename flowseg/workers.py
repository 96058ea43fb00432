"""Map a job over many inputs: in this process, in local workers, or on a Dask cluster.

All three are a `concurrent.futures.Executor` fed through a bounded window, so memory does not grow
with the number of inputs, and results come back in order.
"""

import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from flowseg import source, threads
from flowseg.errors import FlowsegError, UsageError
from flowseg.graph.libraries import is_installed
from flowseg.graph.plugins import PLUGINS

Item = TypeVar("Item")
Result = TypeVar("Result")

_INPUTS_PER_WORKER = 16
"""A worker takes over a second to start, so short batches stay in this process."""


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """How many inputs at once. By default, one for each core if the batch is long enough."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers are used in place of local ones."""

    def map(
        self, job: Callable[[Item], Result], items: Iterable[Item], count: int, weight: int = 1
    ) -> Generator[Result | FlowsegError, None, None]:
        """The result for each of `count` items, or the error that it met.

        `weight` is about how many runs of a pipeline one item is worth.
        """
        cores = threads.available()
        jobs = min(self.jobs or min(cores, count * weight // _INPUTS_PER_WORKER), count)
        if self.scheduler:
            with _dask(self.scheduler) as (executor, slots):
                yield from _windowed(executor, 2 * (self.jobs or slots), _pack(job), 1, items)
        elif jobs > 1:
            yield from _local(jobs, _pack(job), max(1, cores // jobs), items)
        else:
            yield from (_attempt(job, item) for item in items)


def _attempt(job: Callable[[Item], Result], item: Item) -> Result | FlowsegError:
    try:
        return job(item)
    except FlowsegError as error:
        return error.with_traceback(None)
    except MemoryError:
        return FlowsegError(f"{item}: there is not enough memory.")


def _pack(job: Callable[..., Any]) -> bytes:
    """The job with its plug-ins and their neighbours, which a worker may not have on its disk."""
    import cloudpickle

    folders = {Path(plugin.__file__ or "").parent for plugin in PLUGINS.values()}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        is_near = file and not is_installed(file) and not folders.isdisjoint(Path(file).parents)
        if is_near and name == module.__name__ != "__main__":
            cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        raise UsageError(f"A node cannot be sent to workers ({error}). Use --jobs 1.") from None


@lru_cache(maxsize=2)
def _unpack(packed: bytes) -> Any:
    import cloudpickle

    return cloudpickle.loads(packed)


def _work(packed: bytes, budget: int, item: Any) -> Any:
    with threads.limit(budget):
        return _attempt(_unpack(packed), item)


def _windowed(
    executor: Executor, window: int, packed: bytes, budget: int, items: Iterable[Any]
) -> Iterator[Any]:
    pending: deque[tuple[Any, Future[Any]]] = deque()

    def oldest() -> Any:
        item, future = pending.popleft()
        try:
            return future.result()
        except Exception as error:
            if type(error).__name__ != "KilledWorker":
                raise
            return _died(item)

    for item in items:
        pending.append((item, executor.submit(_work, packed, budget, item)))
        if len(pending) >= window:
            yield oldest()
    while pending:
        yield oldest()


def _died(item: Any) -> FlowsegError:
    return FlowsegError(f"{item}: the worker died on it, perhaps for lack of memory.")


def _local(jobs: int, packed: bytes, budget: int, items: Iterable[Any]) -> Iterator[Any]:
    """If a worker dies, the inputs that were in flight run one by one, to find the cause."""
    remaining, in_flight = iter(items), deque[Any]()

    def noted() -> Iterator[Any]:
        for item in remaining:
            in_flight.append(item)
            yield item

    while True:
        try:
            with _processes(jobs, budget) as executor:
                for result in _windowed(executor, 4 * jobs, packed, budget, noted()):
                    in_flight.popleft()
                    yield result
            return
        except BrokenExecutor:
            while in_flight:
                item = in_flight.popleft()
                try:
                    with _processes(1, budget) as executor:
                        yield executor.submit(_work, packed, budget, item).result()
                except BrokenExecutor:
                    yield _died(item)


@contextmanager
def _processes(jobs: int, budget: int) -> Iterator[Executor]:
    import loky

    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(budget))
    executor = loky.ProcessPoolExecutor(jobs, initializer=_start, env=limits)
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle


def _source_digest() -> str | None:
    return source.digest()


@contextmanager
def _dask(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError('--scheduler needs Dask. Install flowseg with its "dask" extra.') from None
    try:
        client: Any = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
            digests = set(client.run(_source_digest).values())
        except TimeoutError:
            raise UsageError(f'{address} has no workers. Start one with "dask worker".') from None
        except ImportError:
            digests = set()
        if digests != {source.digest()}:
            raise UsageError(f"The workers at {address} need this same version of flowseg.")
        yield client.get_executor(pure=False), sum(client.nthreads().values())
