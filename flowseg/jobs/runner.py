"""The one loop over cases, for every command that reads pictures."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Generic

from flowseg.errors import CancelledError, FlowsegError, UsageError
from flowseg.files.journal import Journal
from flowseg.files.reading_options import ReadingOptions
from flowseg.graph.caching.codec import digest_json
from flowseg.graph.caching.recipes import Recipes
from flowseg.graph.caching.store import CacheOption, Store
from flowseg.graph.engine.executor import Executor, Input, stop_if_cancelled
from flowseg.graph.engine.observing import Observer
from flowseg.jobs.cases import Case, Cases
from flowseg.jobs.cluster import Cluster
from flowseg.jobs.job import Done, Job, Product
from flowseg.jobs.packing import LOST, patched_for
from flowseg.jobs.processes import Processes
from flowseg.jobs.progress import ProgressBar
from flowseg.jobs.relay import Event, Relay
from flowseg.jobs.workers import Pool, mapped, worth_starting


class RunOptions(ReadingOptions, total=False):
    """The keywords that `run_batch`, `fit`, `ablate` and `score` share."""

    cache: CacheOption
    jobs: int | None
    scheduler: str | None
    observer: Observer | None
    cancel: threading.Event | None


@dataclass(frozen=True)
class Runner:
    cache: CacheOption = True
    jobs: int | None = None
    """How many cases at once. By default, one for each core if there are enough."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers are used in place of local ones."""
    observer: Observer | None = None
    cancel: threading.Event | None = None
    kept: list[Processes] | None = None
    """The workers that outlast a run, within `keeping_workers`."""

    def __post_init__(self) -> None:
        Executor(Store.of(self.cache), observer=self.observer, cancel=self.cancel)  # checks them

    @classmethod
    def and_reading(cls, options: RunOptions) -> tuple["Runner", ReadingOptions]:
        reading: Any = dict(options)
        names = [each.name for each in fields(cls) if each.name in RunOptions.__annotations__]
        own = {name: reading.pop(name) for name in names if name in reading}
        return cls(**own), reading

    @contextmanager
    def keeping_workers(self) -> Iterator["Runner"]:
        """For several runs in a row, each of which would otherwise start workers of its own."""
        kept: list[Processes] = []
        try:
            yield replace(self, kept=kept)
        finally:
            for pool in kept:
                pool.close()

    @contextmanager
    def run(
        self,
        job: Job[Product],
        cases: Cases,
        description: str,
        journal: Journal | None = None,
        is_intact: Callable[[int, str], bool] = lambda index, signature: True,
    ) -> Iterator[Iterator[Done[Product]]]:
        """What becomes of each case, in order. One that fails does not stop the rest.

        Those in the `journal` do not run again, if what they left elsewhere `is_intact`.
        """
        job.plan.prepare()
        finished = _finished_before(job, cases, journal, is_intact) if journal else {}
        to_do = (cases[index] for index in range(len(cases)) if index not in finished)
        bar = ProgressBar(description, len(cases)) if sys.stderr.isatty() else None
        observers = [each for each in (self.observer, bar) if each is not None]

        def tell(event: Event) -> None:
            for observer in observers:
                event(observer)

        def in_order(computed: Iterator[Done[Product]]) -> Iterator[Done[Product]]:
            for index in range(len(cases)):
                stop_if_cancelled(self.cancel)
                if journal and index in finished:
                    done: Done[Product] = Done(cases[index], entry=journal[finished[index]])
                else:
                    done = _journalled(job, next(computed), journal)
                if bar:
                    bar.advance()
                yield done

        with ExitStack() as stack:
            if bar:
                stack.callback(bar.close)
            work = _CaseRunner(
                job, self.cache, is_signed=journal is not None, is_observed=bool(observers)
            )
            if pool := self._pool(work, len(cases) - len(finished)):
                if pool not in (self.kept or ()):
                    stack.callback(pool.close)
                yield in_order(self._in_workers(pool, to_do, tell))
            else:
                yield in_order(work.on(case, tell, self.cancel) for case in to_do)

    def _pool(self, work: "_CaseRunner[Product]", count: int) -> Pool | None:
        """None to stay in this process."""
        plan, store = work.job.plan, Store.of(self.cache)
        jobs = min(self.jobs or worth_starting(count * work.job.weight), count)
        if not (count and (self.scheduler or jobs > 1)):
            return None
        patched = patched_for(plan)
        if not (self.scheduler or self.jobs) and (patched or (store and store.memory)):
            return None
        if patched:
            raise UsageError(
                f"Your code has replaced {patched[0]}, which workers would not see. Use "
                "--jobs 1 and no --scheduler, or call your own function in its place."
            )
        disk = store.disk if store else None
        if self.scheduler:  # each of its workers has a cache of its own
            return Cluster(self.scheduler, replace(work, cache=bool(disk)), plan, self.jobs)
        work = replace(work, cache=disk or False)
        if self.kept and self.kept[0].jobs >= jobs:
            self.kept[0].assign(work)
            return self.kept[0]
        pool = Processes(work, jobs)
        if self.kept is not None:
            while self.kept:
                self.kept.pop().close()
            self.kept.append(pool)
        return pool

    def _in_workers(
        self, pool: Pool, cases: Iterable[Case], tell: Callable[[Event], None]
    ) -> Iterator[Done[Any]]:
        if self.scheduler:
            cases = (case.for_another_machine() for case in cases)
        for case, reply in mapped(pool, cases):
            if reply is LOST:
                cause = "the worker died on it, perhaps for lack of memory"
                yield Done(case, error=FlowsegError(f"{case}: {cause}."))
                continue
            done, events = reply
            for event in events:
                tell(event)
            yield done._replace(case=case)


@dataclass(frozen=True)
class _CaseRunner(Generic[Product]):
    job: Job[Product]
    cache: CacheOption
    is_signed: bool
    is_observed: bool

    def __call__(self, case: Case) -> tuple[Done[Product], list[Event]]:
        """In a worker, which has no need to send the case back."""
        events: list[Event] = []
        return self.on(case, events.append, None)._replace(case=Case("", {})), events

    def on(
        self, case: Case, tell: Callable[[Event], None], cancel: threading.Event | None
    ) -> Done[Product]:
        job, observer = self.job, Relay(tell) if self.is_observed else None
        executor = Executor(
            Store.of(self.cache),
            job.history,
            keep_going=job.keep_going,
            observer=observer,
            cancel=cancel,
            uncached=job.uncached,
        )
        job.warm_up()
        try:
            inputs = case.prepared(job.plan)
            outcome = executor.run(job.plan, inputs)
            product = job.product(case, outcome)
            signature = _signature(job, inputs, outcome.recipes) if self.is_signed else None
        except CancelledError:
            raise
        except FlowsegError as error:
            return Done(case, error=error.with_traceback(None))
        except MemoryError:
            return Done(case, error=FlowsegError(f"{case}: there is not enough memory."))
        return Done(case, product, signature=signature)


def _signature(job: Job[Any], inputs: Mapping[str, Input], recipes: Recipes) -> str | None:
    found = recipes.signature(job.plan, {name: given.identify() for name, given in inputs.items()})
    return found and digest_json([found, job.particulars])


def _finished_before(
    job: Job[Any], cases: Cases, journal: Journal, is_intact: Callable[[int, str], bool]
) -> dict[int, str]:
    """Their signatures, by index."""
    finished = {}
    for index, case in enumerate(cases):
        with suppress(FlowsegError):  # it is reported when it runs
            signature = _signature(job, case.prepared(job.plan), Recipes())
            if signature and signature in journal and is_intact(index, signature):
                finished[index] = signature
    return finished


def _journalled(job: Job[Product], done: Done[Product], journal: Journal | None) -> Done[Product]:
    if journal is not None and done.signature and done.product is not None:
        entry = job.journal_entry(done.product)
        if entry is not None:
            journal.add(done.signature, entry)
    return done
