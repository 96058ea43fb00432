"""Finding the library functions that a user's code has replaced."""

import functools
import operator
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from flowseg.graph.caching import libraries


class _Scan(NamedTuple):
    """Of a module or a class. It holds for as long as they hold the same objects."""

    held: list[Any]
    patches: dict[str, Any]
    """By dotted name."""
    classes: list[type]


_scans: dict[str, _Scan] = {}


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


def in_packages(packages: Collection[str]) -> dict[str, Any]:
    """In all their modules, and in the classes that those define."""
    loaded = list(sys.modules) if packages else ()
    modules = _modules(name for name in loaded if name.partition(".")[0] in packages)
    found: dict[str, Any] = {}
    for name, module in modules:
        scan = _scan(name, vars(module))
        found |= scan.patches
        for kind in scan.classes:
            found |= _scan(f"{name}.{kind.__qualname__}", vars(kind)).patches
    return dict(sorted(found.items(), key=operator.itemgetter(0)))


def in_modules(names: Iterable[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, module in _modules(names):
        found |= _scan(name, vars(module)).patches
    return dict(sorted(found.items(), key=operator.itemgetter(0)))


def _modules(names: Iterable[str]) -> Iterator[tuple[str, ModuleType]]:
    """Those that are loaded. No other can have been patched."""
    for name in sys.modules.keys() & names:
        module = sys.modules.get(name)
        if isinstance(module, ModuleType) and libraries.is_installed_module(vars(module)):
            yield name, module


def _scan(holder: str, namespace: Mapping[str, Any]) -> _Scan:
    held, last = list(namespace.values()), _scans.get(holder)
    if last and len(held) == len(last.held) and all(map(operator.is_, held, last.held)):
        return last
    patches = {
        f"{holder}.{name}": part
        for name, part in list(namespace.items())
        if is_patch(part, "" if _is_borrowed(part, holder) else name)
    }
    classes = [part for part in held if issubclass(type(part), type)]
    own = [kind for kind in classes if holder.startswith(str(kind.__module__))]
    _scans[holder] = _Scan(held, patches, own)
    return _scans[holder]


def _is_borrowed(thing: Any, module: str) -> bool:
    """Libraries adapt others' functions under the same names, and so do their private modules."""
    if type(thing) is not functools.partial:
        return False
    home = str(getattr(thing.func, "__module__", None))
    return home != module if "._" in module else home.partition(".")[0] != module.partition(".")[0]
