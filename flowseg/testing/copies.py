"""A copy of a function that shares no changeable state with it."""

import copy
import itertools
from collections import deque
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any

import numpy as np

from flowseg.graph.value import Value

_CONTAINERS = (
    dict,
    list,
    set,
    deque,
    bytearray,
    np.ndarray,
    np.random.Generator,
    np.random.RandomState,
)


def detached(function: Any) -> Any:
    """With copies of the containers, counters and objects that it and its module's helpers name."""
    if not isinstance(function, FunctionType):
        return function
    module, names = function.__globals__, dict(function.__globals__)
    done: dict[int, Any] = {}

    def own(thing: Any) -> Any:
        if id(thing) in done:
            return done[id(thing)]
        if isinstance(thing, FunctionType) and thing.__globals__ is module:
            return own_function(thing)
        if type(thing) is type and thing.__module__ == module.get("__name__"):
            return thing if issubclass(thing, Value | tuple | Exception) else own_class(thing)
        is_local = type(thing).__module__ == module.get("__name__") and not isinstance(thing, Value)
        if isinstance(thing, _CONTAINERS) or is_local:
            with suppress(Exception):  # it holds a lock or a file, and stays shared
                return copy.deepcopy(thing, done)
        return thing

    def own_class(original: type) -> type:
        """A subclass, so that what is assigned to it stays there."""
        home = {"__module__": original.__module__}
        made = done[id(original)] = type(original.__name__, (original,), home)
        for name, part in vars(original).items():
            if not (name.startswith("__") or hasattr(part, "__get__")):
                setattr(made, name, own(part))
        return made

    def own_function(original: FunctionType) -> FunctionType:
        cells = tuple(CellType() for _ in original.__closure__ or ())
        made = done[id(original)] = FunctionType(original.__code__, names, closure=cells)
        for cell, source in zip(cells, original.__closure__ or ()):
            with suppress(ValueError):  # an empty cell
                cell.cell_contents = own(source.cell_contents)
        made.__defaults__ = tuple(map(own, original.__defaults__ or ()))
        made.__kwdefaults__ = {key: own(x) for key, x in (original.__kwdefaults__ or {}).items()}
        vars(made).update({key: own(x) for key, x in vars(original).items()})
        codes = [original.__code__]
        for code in codes:
            codes += [each for each in code.co_consts if isinstance(each, type(code))]
        for name in set(itertools.chain(*(code.co_names for code in codes))) & module.keys():
            names[name] = own(module[name])
        return made

    return own_function(function)
