"""What each kind of Python object is made of, as far as its behaviour goes."""

import copyreg
import dataclasses
import functools
import hashlib
import random
import sys
import threading
import typing
import warnings
from collections.abc import Iterator, Sequence
from types import BuiltinFunctionType, CellType, GetSetDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.graph.caching import libraries
from flowseg.graph.node import Node

_BOOKKEEPING = {
    *("__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__dataclass_params__"),
    "__classdictcell__",
    *("__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__"),
    *("__warningregistry__", "__signature__", "__pydantic_parent_namespace__"),
    # pydantic derives these from a model's fields and methods, with addresses in them.
    *("__pydantic_core_schema__", "__pydantic_validator__", "__pydantic_serializer__"),
    *("__pydantic_decorators__", "__pydantic_setattr_handlers__"),
}


_quiet = threading.RLock()
"""Two threads that overlap in `catch_warnings` would leave all warnings off."""


def parts_of(thing: Any) -> Any:
    """A tuple of them, or the name of an object that is known only by its name."""
    if isinstance(thing, Node):
        return thing.function, tuple(_classes_in(list(thing.hints.values())))
    if isinstance(thing, type | ModuleType):
        members = {key: part for key, part in vars(thing).items() if key not in _BOOKKEEPING}
        return type(thing), getattr(thing, "__bases__", ()), dict(sorted(members.items()))
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, staticmethod | classmethod):
        return type(thing), thing.__func__
    if isinstance(thing, property):
        return thing.fget, thing.fset
    if isinstance(thing, functools.cached_property):
        return (thing.func,)
    if isinstance(thing, GetSetDescriptorType):
        return (thing.__name__,)
    if isinstance(thing, dataclasses.Field):
        return thing.name, thing.default, thing.default_factory, thing.metadata
    if isinstance(thing, functools._lru_cache_wrapper):
        return (thing.__wrapped__,)
    if _is_from("numba", thing) and callable(thing):
        if not is_memoiser(thing):
            raise TypeError("Numba code other than a jit function")
        signatures = [] if thing._can_compile else list(map(str, thing.nopython_signatures))
        return thing.py_func, repr(thing.targetoptions), repr(thing.locals), signatures
    if _is_from("sklearn", thing) and hasattr(thing, "get_tree_stats"):
        # Its whole numbers are its size, which its arrays show, and counts of its queries.
        return type(thing), [part for part in thing.__getstate__() if type(part) is not int]
    return _reduced(thing)


def _reduced(thing: Any) -> Any:
    """As the pickle protocol takes it apart."""
    reducer = copyreg.dispatch_table.get(type(thing))
    parts = reducer(thing) if reducer else thing.__reduce_ex__(4)
    if isinstance(parts, str):
        return parts
    return type(thing), [list(part) if isinstance(part, Iterator) else part for part in parts]


def _is_from(package: str, thing: Any) -> bool:
    return type(thing).__module__.startswith(f"{package}.")


def is_memoiser(thing: Any) -> bool:
    is_kernel = _is_from("numba", thing) and hasattr(thing, "recompile")
    return is_kernel or isinstance(thing, functools._lru_cache_wrapper)


def home_of(thing: Any, name: str) -> ModuleType | None:
    """Some compiled functions, such as OpenCV's, do not know their module."""
    module = getattr(thing, "__module__", None)
    if module or not isinstance(thing, BuiltinFunctionType):
        return sys.modules.get(module or type(thing).__module__)
    loaded = (each for each in list(sys.modules.values()) if isinstance(each, ModuleType))
    holders = (each for each in loaded if vars(each).get(name) is thing)
    return next((each for each in holders if libraries.is_installed_module(vars(each))), None)


def array_digest(array: NDArray[Any]) -> Any:
    if array.dtype.names:  # field by field, since the padding between them is arbitrary
        return {name: array_digest(array[name]) for name in array.dtype.names}
    return [repr(array.dtype), array.shape, hashlib.sha256(array.tobytes()).hexdigest()]


def is_generator(thing: Any) -> bool:
    if isinstance(thing, random.SystemRandom):  # it has no state
        return False
    kinds = np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random
    return isinstance(thing, kinds)


def leads_to_global_random(thing: Any) -> bool:
    """Of a library's object: whether NumPy's global state can be drawn on through it."""
    name = str(getattr(thing, "__name__", None))
    if isinstance(thing, ModuleType):
        return name in ("numpy", "numpy.matlib") or name.startswith("numpy.random")
    is_bound = is_generator(thing) or is_generator(getattr(thing, "__self__", None))
    return is_bound or name in ("seed", "sample", "ranf", "rand", "randn", "get_bit_generator")


def attribute_of(module: ModuleType, name: str) -> Any:
    """None if there is none. One that is deprecated gives no warning."""
    if name in vars(module):
        return vars(module)[name]
    with _quiet, warnings.catch_warnings(action="ignore"):
        return getattr(module, name, None)


def is_native(kind: type) -> bool:
    is_heap_type = kind.__flags__ & (1 << 9)
    return not is_heap_type


def contents_of(cell: CellType) -> Any:
    try:
        return (cell.cell_contents,)
    except ValueError:
        return ()


def _classes_in(hints: Sequence[Any]) -> Iterator[type]:
    for hint in hints:
        if isinstance(hint, typing.TypeVar):
            yield from _classes_in([hint.__bound__])
        elif isinstance(hint, type):
            yield hint
            if hasattr(hint, "_fields"):
                yield from _classes_in(list(typing.get_type_hints(hint).values()))
        else:
            yield from _classes_in(typing.get_args(hint))
