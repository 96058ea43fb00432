"""Compiled loops over plain arrays.

Numba takes over half a second to start, so write `kernels.colour.coded_to_lab(...)` at the point
of use: a file is imported only when one of its kernels is needed.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from flowseg import startup

if TYPE_CHECKING:
    from flowseg.kernels import cells as cells
    from flowseg.kernels import colour as colour
    from flowseg.kernels import filters as filters
    from flowseg.kernels import flooding as flooding
    from flowseg.kernels import gaussians as gaussians
    from flowseg.kernels import jseg as jseg
    from flowseg.kernels import labels as labels
    from flowseg.kernels import mean_shift as mean_shift
    from flowseg.kernels import merging as merging
    from flowseg.kernels import refining as refining
    from flowseg.kernels import surfaces as surfaces
    from flowseg.kernels import trimming as trimming
else:

    def __getattr__(name: str) -> ModuleType:
        if name.startswith("__"):
            raise AttributeError(name)
        with startup.counted():
            return import_module(f"{__name__}.{name}")
