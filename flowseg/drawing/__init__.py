"""Pictures of plain arrays. `drawing.plots` loads matplotlib, so it is imported on first use."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flowseg.drawing import plots as plots
else:

    def __getattr__(name: str) -> ModuleType:
        if name != "plots":
            raise AttributeError(name)
        return import_module(f"{__name__}.plots")
