"""Identify a user's node by all the code and constants that it reaches, as they are loaded.

Bytecode is read rather than source, so comments, docstrings and the files on disk do not count.
Whatever cannot be followed with certainty makes the node uncacheable.
"""

import copyreg
import dataclasses
import dis
import functools
import hashlib
import importlib
import os
import sys
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from flowseg.graph import libraries
from flowseg.graph.codec import digest_json
from flowseg.graph.node import Node

# Ways to reach code or data that bytecode does not name.
_OPAQUE = {
    id(thing): name
    for name, thing in {
        "eval": eval,
        "exec": exec,
        "globals": globals,
        "__import__": __import__,
        "import_module": importlib.import_module,
        "os.environ": os.environ,
        "os.getenv": os.getenv,
        "sys.argv": sys.argv,
        "sys.modules": sys.modules,
    }.items()
}
_OPAQUE_ATTRIBUTES = {"environ", "getenv", "import_module", "__globals__", "f_globals"}
_BOOKKEEPING = {
    *("__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__dataclass_params__"),
    *("__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__"),
    *("__warningregistry__", "__signature__", "__pydantic_parent_namespace__"),
    # pydantic derives these from a model's fields and methods, with addresses in them.
    *("__pydantic_core_schema__", "__pydantic_validator__", "__pydantic_serializer__"),
    *("__pydantic_decorators__", "__pydantic_setattr_handlers__"),
}
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")


@dataclass
class Fingerprint:
    code: dict[str, str] = field(default_factory=dict)
    """A digest for each function, class and constant, by name."""
    libraries: dict[str, str] = field(default_factory=dict)
    obstacle: str | None = None
    """Why the fingerprint is incomplete, if it is."""
    texts: set[str] = field(default_factory=set)
    """Its text constants, any of which may name a file."""
    memoisers: list[Any] = field(default_factory=list)
    """Numba kernels and lru_caches, which hold on to what old code and constants gave."""


def fingerprint(thing: Any) -> Fingerprint:
    """The fingerprint of a node or a class."""
    home = thing.function.__module__ if isinstance(thing, Node) else thing.__module__
    walk = _Walk(own_package=home.partition(".")[0])
    try:
        walk.describe(thing)
        for label, part in walk.queue:
            walk.found.code[label] = digest_json(walk.expand(part))
    except Exception as error:  # the walk calls into arbitrary objects
        walk.found.obstacle = f"it reaches something that cannot be identified ({error})"
    return walk.found


class _Walk:
    def __init__(self, own_package: str) -> None:
        self.own_package = own_package
        self.found = Fingerprint()
        self.queue: list[tuple[str, Any]] = []
        self.labels: dict[Any, str] = {}
        self.taken: set[str] = set()

    def enqueue(self, identity: Any, label: str, part: Any) -> list[str]:
        """Describe a part under a label of its own, once, so that cycles end."""
        if identity not in self.labels:
            label = f"{label} #{len(self.queue)}" if label in self.taken else label
            self.labels[identity] = label
            self.taken.add(label)
            self.queue.append((label, part))
        return ["see", self.labels[identity]]

    def is_library(self, namespace: dict[str, Any]) -> bool:
        """Whether a module belongs to a library, whose version is then noted."""
        package, file = str(namespace.get("__name__")).partition(".")[0], namespace.get("__file__")
        if package == "flowseg" or (file is None and package in sys.stdlib_module_names):
            return True
        if not (file and libraries.is_installed(file)):
            return False
        versions = libraries.versions_behind(package)
        self.found.libraries |= versions or {}
        return versions is not None and package != self.own_package

    def is_library_name(self, thing: Any) -> bool:
        """Whether a library exports this very object, so that its name identifies it."""
        module = sys.modules.get(getattr(thing, "__module__", None) or "")
        name = getattr(thing, "__qualname__", None)
        if module is None or not isinstance(name, str):
            return False
        exported: Any = module
        for part in name.split("."):
            exported = getattr(exported, part, None)
        is_named = exported is thing or (isinstance(thing, type) and _is_native(thing))
        return is_named and self.is_library(vars(module))

    def exported_instance(self, thing: Any) -> tuple[str, str] | None:
        """The name of an object that its library made, such as scipy.stats.norm."""
        module = sys.modules.get(type(thing).__module__)
        if module is None or not callable(thing) or not self.is_library(vars(module)):
            return None
        return next(
            ((module.__name__, n) for n, part in vars(module).items() if part is thing), None
        )

    def describe(self, thing: Any) -> Any:
        """JSON that differs whenever the thing could behave differently."""
        kind = type(thing)
        if id(thing) in _OPAQUE:
            self.found.obstacle = f"it uses {_OPAQUE[id(thing)]}"
            return None
        if kind is str or isinstance(thing, os.PathLike):
            self.found.texts.add(str(thing))
        if thing is None or kind in (bool, str):
            return thing
        if kind in (float, complex, bytes, range, type(...)):
            return [kind.__name__, repr(thing)]
        if kind is int:
            return ["int", hex(thing)]
        if kind in (tuple, list):
            return [kind.__name__, *map(self.describe, thing)]
        if kind in (set, frozenset):
            return [kind.__name__, *sorted(digest_json(self.describe(part)) for part in thing)]
        if kind in (dict, MappingProxyType):
            return ["dict", *map(self.describe, thing.items())]
        if kind is np.ndarray and not thing.dtype.hasobject:
            return [repr(thing.dtype), thing.shape, hashlib.sha256(thing.tobytes()).hexdigest()]
        if kind is CellType:
            return self.describe(_contents(thing))
        if isinstance(thing, ModuleType):
            if self.is_library(vars(thing)):
                return ["library", thing.__name__]
            return self.enqueue(id(thing), f"module {thing.__name__}", thing)
        if self.is_library_name(thing):
            return ["library", thing.__module__, thing.__qualname__]
        if exported := self.exported_instance(thing):
            return ["library", *exported]
        name = f"node {thing.name}" if kind is Node else getattr(thing, "__qualname__", None)
        return self.enqueue(id(thing), name if type(name) is str else f"a {kind.__name__}", thing)

    def expand(self, part: Any) -> Any:
        if isinstance(part, _Constant):
            return self.describe(part.value)
        if isinstance(part, FunctionType):
            return self.function(part)
        return self.describe(self.ingredients(part))

    def ingredients(self, thing: Any) -> Any:
        """What an object is made of."""
        if isinstance(thing, Node):
            return thing.function, tuple(_classes_in(list(thing.hints.values())))
        if isinstance(thing, type | ModuleType):
            members = {key: part for key, part in vars(thing).items() if key not in _BOOKKEEPING}
            return type(thing), getattr(thing, "__bases__", ()), sorted(members.items())
        if isinstance(thing, MethodType):
            return thing.__func__, thing.__self__
        if isinstance(thing, staticmethod | classmethod):
            return type(thing), thing.__func__
        if isinstance(thing, property):
            return thing.fget, thing.fset
        if isinstance(thing, functools.cached_property):
            return thing.func
        if isinstance(thing, GetSetDescriptorType):
            return thing.__name__
        if isinstance(thing, dataclasses.Field):
            return thing.name, thing.default, thing.default_factory, thing.metadata
        if isinstance(thing, functools._lru_cache_wrapper):
            self.found.memoisers.append(thing)
            return thing.__wrapped__
        if type(thing).__module__.startswith("numba.") and hasattr(thing, "recompile"):
            self.found.memoisers.append(thing)
            signatures = [] if thing._can_compile else list(map(str, thing.nopython_signatures))
            return thing.py_func, repr(thing.targetoptions), repr(thing.locals), signatures
        if type(thing).__module__.startswith("numba.") and callable(thing):
            raise TypeError("Numba code other than a jit function")
        return self.reduced(thing)

    def reduced(self, thing: Any) -> Any:
        """Any other object, as the pickle protocol takes it apart."""
        reducer = copyreg.dispatch_table.get(type(thing))
        parts = reducer(thing) if reducer else thing.__reduce_ex__(4)
        if isinstance(parts, str):
            home = sys.modules.get(getattr(thing, "__module__", None) or type(thing).__module__)
            is_compiled = isinstance(thing, BuiltinFunctionType) or callable(thing)
            if is_compiled and not (home and self.is_library(vars(home))):
                raise TypeError(f"the compiled function {parts}")
            return type(thing), parts
        return type(thing), [list(part) if isinstance(part, Iterator) else part for part in parts]

    def function(self, function: FunctionType) -> Any:
        is_library = self.is_library(function.__globals__)
        code = function.__code__
        if is_library and hasattr(function, "registry") and hasattr(function, "dispatch"):
            return ["singledispatch", self.describe(function.registry)]
        state = function.__defaults__, function.__kwdefaults__, function.__closure__, vars(function)
        return [
            code.co_qualname if is_library else self.code(code, function.__globals__),
            self.describe(state),
        ]

    def code(self, code: CodeType, namespace: dict[str, Any]) -> Any:
        steps = _instructions(code)
        described: list[Any] = [
            code.co_argcount,
            code.co_kwonlyargcount,
            code.co_varnames,
            code.co_flags & 0x3AC,  # *args, **kwargs, and the kinds of generator
            code.co_exceptiontable.hex(),
        ]
        for index, step in enumerate(steps):
            # Not through `argval`, which Python 3.11 leaves blank for a call's keywords.
            is_constant = step.opcode in dis.hasconst
            operand = code.co_consts[step.arg or 0] if is_constant else step.argval
            if isinstance(operand, CodeType):
                described.append(self.code(operand, namespace))
                continue
            # The flag bits of `arg` matter, but an index into the constants shifts with docstrings.
            flags = None if is_constant else step.arg
            described.append([step.opname, flags, self.describe(operand)])
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                described.append(self.global_name(namespace, step.argval, steps[index + 1 :]))
            elif step.opname == "IMPORT_NAME":
                level, names = steps[index - 2].argval, steps[index - 1].argval
                described.append(self.local_import(namespace, step.argval, names, level))
            elif step.opname in _ATTRIBUTE_LOADS and step.argval in _OPAQUE_ATTRIBUTES:
                self.found.obstacle = f"it uses {step.argval}"
        return described

    def global_name(
        self, namespace: dict[str, Any], name: str, after: Sequence[dis.Instruction]
    ) -> Any:
        """What a name holds. Of a module, only the attribute that is read next counts."""
        if name not in namespace:
            return self.describe(vars(sys.modules["builtins"]).get(name))
        thing = namespace[name]
        if isinstance(thing, ModuleType) and after and after[0].opname in _ATTRIBUTE_LOADS:
            attribute = after[0].argval
            if attribute in vars(thing) and not self.is_library(vars(thing)):
                return self.global_name(vars(thing), attribute, after[1:])
            if id(vars(thing).get(attribute)) in _OPAQUE:
                return self.describe(vars(thing)[attribute])
        if callable(thing) or isinstance(thing, ModuleType):
            return self.describe(thing)
        return self.enqueue((id(namespace), name), name, _Constant(thing))

    def local_import(
        self, namespace: dict[str, Any], name: str, names: Sequence[str] | None, level: int
    ) -> Any:
        try:
            module = __import__(name, namespace, None, names or (), level)
        except ImportError:
            return "not installed"
        if names and all(each in vars(module) for each in names):
            return [self.global_name(vars(module), each, ()) for each in names]
        return self.describe(module)


@dataclass
class _Constant:
    value: Any


@functools.lru_cache(maxsize=1024)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def _is_native(kind: type) -> bool:
    is_heap_type = kind.__flags__ & (1 << 9)
    return not is_heap_type


def _contents(cell: CellType) -> Any:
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
