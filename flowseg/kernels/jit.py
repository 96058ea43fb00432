"""How every kernel is compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from flowseg import startup
from flowseg.machine_code import CheckedCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Not full fastmath, which would drop NaN checks and reorder any sum.
_FASTMATH = {"contract", "nsz"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _compiled(function: Function, fastmath: set[str] = _FASTMATH, **options: bool) -> Function:
    return cast(Function, numba.njit(fastmath=fastmath, **options, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the machine code on disk if possible."""
    compiled: Any = _compiled(function)
    with suppress(RuntimeError):  # neither the installation nor the home folder is writable
        compiled._cache = CheckedCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A helper of the kernels in its file. Python cannot call it."""
    return _compiled(function, no_cpython_wrapper=True, forceinline=True)


def summing(function: Function) -> Function:
    """A helper whose sums may be reordered so that they vectorise."""
    return _compiled(function, _FASTMATH | {"reassoc"}, no_cpython_wrapper=True)


@cache
def _say_compiling() -> None:
    logging.getLogger("flowseg").warning("Compiling kernels, once only. It takes some seconds.")


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].__module__.startswith("flowseg."):
            _say_compiling()

    def on_end(self, ended: Any) -> None:
        pass


class _LoadListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        startup.begin()

    def on_end(self, ended: Any) -> None:
        startup.end()


event.register("numba:compile", _CompileListener())
event.register("numba:compiler_lock", _LoadListener())
