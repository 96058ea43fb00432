"""Spread a kernel over threads, in chunks that do not depend on how many threads there are.

Kernels release the GIL. Numba's own `parallel=True` is not used, because its fallback threading
layer aborts the process when two threads enter it.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from flowseg.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")

_budget: ContextVar[int | None] = ContextVar("budget", default=None)


def available() -> int:
    """The budget in force, else FLOWSEG_THREADS, else the cores that this process may use."""
    if budget := _budget.get():
        return budget
    if text := os.environ.get("FLOWSEG_THREADS"):
        if not text.isdecimal() or int(text) < 1:
            raise UsageError(f'FLOWSEG_THREADS must be a whole number from 1, not "{text}".')
        return int(text)
    return _cores(os.getpid())


@cache
def _cores(process: int) -> int:
    """Within the affinity mask and any container's quota."""
    from loky import cpu_count

    return int(cpu_count())


@contextmanager
def limit(threads: int) -> Iterator[None]:
    """Use at most this many threads for one image."""
    token = _budget.set(threads)
    try:
        yield
    finally:
        _budget.reset(token)


@cache
def _helpers(process: int) -> ThreadPoolExecutor:  # by process, since a fork loses its threads
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="flowseg")


def each(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map`, shared between the calling thread and helpers."""
    threads = min(available(), len(items)) if len(items) > 1 else 1
    if threads <= 1:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    unclaimed = iter(range(len(items)))

    def work() -> None:
        with limit(1):
            for index in unclaimed:
                results[index] = function(items[index])

    pool = _helpers(os.getpid())
    helpers = [pool.submit(copy_context().run, work) for _ in range(threads - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def over_chunks(
    kernel: Callable[..., Result], length: int, *arguments: Any, least: int = 40_000
) -> list[Result]:
    """Call `kernel(*arguments, start, stop)` over 0..length, in chunks of at least `least`."""
    count = min(32, length // max(least, 1)) // 2 * 2
    if count == 0:
        return [kernel(*arguments, 0, length)]
    spans = [(length * index // count, length * (index + 1) // count) for index in range(count)]
    return each(lambda span: kernel(*arguments, *span), spans)


def over_rows(kernel: Callable[..., Result], shape: Sequence[int], *arguments: Any) -> list[Result]:
    """The same over the rows of an image."""
    return over_chunks(kernel, shape[0], *arguments, least=max(16, 40_000 // shape[1]))
