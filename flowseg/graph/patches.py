"""Finding the library functions that a user's code has replaced."""

import functools
import operator
import sys
from collections.abc import Collection, Iterable, Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

from flowseg.graph import libraries

_scanned: dict[str, tuple[list[Any], dict[str, Any]]] = {}
"""For each module, what it held when it was last searched, and the patches among that."""


def is_patch(thing: Any, name: str) -> bool:
    """Whether what a library holds under a name is not the library's own."""
    kind = type(thing)
    if issubclass(kind, staticmethod | classmethod | MethodType):
        return is_patch(thing.__func__, name)
    if issubclass(kind, property):
        return is_patch(thing.fget, name)
    if issubclass(kind, functools.partial | functools.partialmethod):
        return getattr(thing.func, "__name__", None) == name or is_patch(thing.func, name)
    if kind is FunctionType:  # `wraps` copies __module__, but not the globals
        return _is_users(thing.__globals__.get("__name__")) or _is_users(thing.__module__)
    if issubclass(kind, type):
        return _is_users(thing.__module__)
    if not callable(thing):
        return False
    wrapped = vars(thing).get("__wrapped__") if kind.__dictoffset__ else None
    is_mock = kind.__module__ == "unittest.mock"
    return is_mock or _is_users(kind.__module__) or is_patch(wrapped, name)


def _is_users(module: Any) -> bool:
    loaded = sys.modules.get(module) if isinstance(module, str) else None
    file = getattr(loaded, "__dict__", {}).get("__file__")
    if not isinstance(file, str):  # a notebook has no file, and nor have compiled libraries' parts
        return bool(module == "__main__")
    return not libraries.is_installed_module(vars(loaded))


def in_class(kind: type) -> dict[str, Any]:
    members = ((name, part) for base in kind.__mro__[::-1] for name, part in vars(base).items())
    return {name: part for name, part in members if is_patch(part, name)}


def in_packages(packages: Collection[str]) -> dict[str, Any]:
    loaded = list(sys.modules) if packages else ()
    return in_modules(name for name in loaded if name.partition(".")[0] in packages)


def in_modules(names: Iterable[str]) -> dict[str, Any]:
    """By dotted name, in those that are loaded. No other can have been patched."""
    found: dict[str, Any] = {}
    for name in names:
        if isinstance(module := sys.modules.get(name), ModuleType):
            found |= _in_module(name, vars(module))
    return dict(sorted(found.items(), key=operator.itemgetter(0)))


def _in_module(name: str, namespace: dict[str, Any]) -> dict[str, Any]:
    held = list(namespace.values())
    before, patches = _scanned.get(name, ([], {}))
    if len(held) != len(before) or not all(map(operator.is_, held, before)):
        patches = dict(_patches(name, namespace))
        _scanned[name] = held, patches
    return patches


def _patches(module: str, namespace: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    if libraries.is_installed_module(namespace):
        for name, part in list(namespace.items()):
            if is_patch(part, "" if _is_borrowed(part, module) else name):
                yield f"{module}.{name}", part


def _is_borrowed(thing: Any, module: str) -> bool:
    """Libraries adapt others' functions under the same names, and so do their private modules."""
    if type(thing) is not functools.partial:
        return False
    home = str(getattr(thing.func, "__module__", None))
    return home != module if "._" in module else home.partition(".")[0] != module.partition(".")[0]
