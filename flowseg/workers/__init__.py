"""Map a job over many inputs: in this process, in local workers, or on a Dask cluster.

Workers are fed through a bounded window, so memory does not grow with the number of inputs, and
results come back in order.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from flowseg import threads
from flowseg.errors import FlowsegError, UsageError
from flowseg.graph.plan import Plan
from flowseg.workers.cluster import Cluster
from flowseg.workers.packing import LOST, attempt, pack, patched_for
from flowseg.workers.processes import Processes

Item = TypeVar("Item")
Result = TypeVar("Result")

_INPUTS_PER_WORKER = 16
"""A worker takes over a second to start, so short batches stay in this process."""


class Pool(Protocol):
    @property
    def window(self) -> int:
        """How many items to have under way."""

    def start(self, item: Any) -> Callable[[], Any]:
        """Gives a call that waits for the result, which is LOST if a worker's death took it."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """How many inputs at once. By default, one for each core if the batch is long enough."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers are used in place of local ones."""

    def map(
        self,
        job: Callable[[Item], Result],
        plan: Plan,
        items: Iterable[Item],
        count: int,
        weight: int = 1,
    ) -> Generator[Result | FlowsegError, None, None]:
        """The result for each of `count` items, or the error that it met.

        `plan` is what the job runs, and `weight` about how many pipelines that is worth.
        """
        cores = threads.available()
        jobs = min(self.jobs or min(cores, count * weight // _INPUTS_PER_WORKER), count)
        if (self.scheduler or jobs > 1) and (patched := patched_for(plan)):
            if self.scheduler or self.jobs:
                raise UsageError(
                    f"Your code has replaced {patched[0]}, which workers would not see. Use "
                    "--jobs 1 and no --scheduler, or call your own function in its place."
                )
            jobs = 1
        pool: Pool
        if self.scheduler:
            pool = Cluster(self.scheduler, job, plan, self.jobs)
        elif jobs > 1:
            pool = Processes(pack(job), jobs, max(1, cores // jobs))
        else:
            yield from (attempt(job, item) for item in items)
            return
        with closing(pool):
            pending: deque[tuple[Item, Callable[[], Any]]] = deque()
            for item in items:
                pending.append((item, pool.start(item)))
                while len(pending) >= pool.window:
                    yield from _oldest(pool, pending)
            while pending:
                yield from _oldest(pool, pending)


def _oldest(pool: Pool, pending: deque[tuple[Any, Callable[[], Any]]]) -> Iterator[Any]:
    """After a death, all that is pending: what was lost runs again alone, to find the cause."""
    oldest, wait = pending.popleft()
    if (outcome := wait()) is not LOST:
        yield outcome
        return
    settled = [(oldest, LOST), *((item, wait()) for item, wait in pending)]
    pending.clear()
    for item, outcome in settled:
        yield _alone(pool, item) if outcome is LOST else outcome


def _alone(pool: Pool, item: Any) -> Any:
    if (outcome := pool.start(item)()) is LOST:
        return FlowsegError(f"{item}: the worker died on it, perhaps for lack of memory.")
    return outcome
