"""Sixteen floats at once, for loops too short or too tangled for LLVM to vectorise by itself.

Only kernels can use these. Lanes take + - * / with each other or with a number.
A comparison gives flags, which take &, and which `where` chooses by.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

from flowseg.base.arrays import Floats
from flowseg.base.jit import WIDTH as WIDTH
from flowseg.base.jit import Kernel, stamp_of

Lanes = Any


class _Primitive(Kernel):
    """Its code is that of its namesake in lane_code.py."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self.file = str(Path(__file__).with_name("lane_code.py"))
        self.stamp = stamp_of(self.file)

    @cached_property
    def _numba_type_(self) -> Any:
        from flowseg.base import lane_code

        return lane_code.type_of(self.function.__name__)


@_Primitive
def load(array: Floats, at: int) -> Lanes:
    """From a flat index of a contiguous array."""


@_Primitive
def store(array: Floats, at: int, lanes: Lanes) -> None:
    """To a flat index of a contiguous array of float32, or of int32 to which they are cut."""


@_Primitive
def spread(number: float) -> Lanes:
    """The same in each lane."""


@_Primitive
def where(flags: Any, chosen: Lanes, otherwise: Lanes) -> Lanes:
    """Lane by lane. Either may be a number."""


@_Primitive
def lesser(one: Lanes, other: Lanes) -> Lanes:
    """Lane by lane, and `other` where either is NaN."""


@_Primitive
def greater(one: Lanes, other: Lanes) -> Lanes:
    """Likewise."""


@_Primitive
def root(lanes: Lanes) -> Lanes:
    """The square roots."""


@_Primitive
def total(lanes: Lanes) -> Any:
    """Their sum."""
