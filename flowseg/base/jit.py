"""Declaring kernels. Numba is slow to start, so it is imported only when one is first called."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from flowseg.base import startup

Function = TypeVar("Function", bound=Callable[..., Any])

WIDTH = 16
"""The numbers in one of lanes.py's vectors. It is here, where a change outdates all kernels."""

# Not full fastmath, which would drop NaN checks and reorder any sum.
_FASTMATH = {"contract", "nsz"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def stamp_of(file: str) -> tuple[int, int]:
    found = Path(file).stat()
    return found.st_mtime_ns, found.st_size


class Kernel:
    """Stands in for a compiled function, both in Python and in other kernels."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.function, self.options = function, _OPTIONS | options
        self.file = function.__code__.co_filename
        self.stamp = stamp_of(self.file)  # now, as the file may change before it compiles

    @cached_property
    def compiled(self) -> Any:
        with startup.counted():
            from flowseg.base.machine_code import compiled

            made = compiled(self.function, self._stamps(), self.options)
        return vars(self).setdefault("compiled", made)  # another thread's, if that came first

    def _stamps(self) -> list[tuple[int, int]]:
        """Of its file, its helpers' files and this one. Numba would check only the first."""
        stamps, queue = {__file__: stamp_of(__file__)}, [self]
        for each in queue:
            if each.file not in stamps:
                stamps[each.file] = each.stamp
                neighbours = each.function.__globals__.values()
                queue += [other for other in neighbours if issubclass(type(other), Kernel)]
        return list(stamps.values())

    @property
    def _numba_type_(self) -> Any:
        return self.compiled._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the machine code on disk if possible."""
    return cast(Function, Kernel(function, fastmath=_FASTMATH))


def inline(function: Function) -> Function:
    """A helper of kernels. Python cannot call it, and it can neither make nor return an array.

    In return it counts no references to the arrays that it is given, which would take locks.
    """
    options = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    helper = Kernel(function, fastmath=_FASTMATH, **options)
    return cast(Function, helper)


def summing(function: Function) -> Function:
    """A helper whose sums may be reordered so that they vectorise."""
    helper = Kernel(function, fastmath=_FASTMATH | {"reassoc"}, no_cpython_wrapper=True)
    return cast(Function, helper)
