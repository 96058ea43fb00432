"""Identify a user's node by all the code and constants that it reaches, as they are loaded.

Bytecode is read rather than source, so comments, docstrings and the files on disk do not count.
Whatever cannot be followed with certainty makes the node uncacheable.
"""

import dataclasses
import dis
import functools
import importlib
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import (
    CellType,
    CodeType,
    FunctionType,
    MappingProxyType,
    ModuleType,
)
from typing import Any

import numpy as np

from flowseg.graph.caching import libraries, objects, patches
from flowseg.graph.caching.codec import digest_json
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
_OPAQUE_ATTRIBUTES = {
    *("environ", "getenv", "import_module", "__globals__", "f_globals"),
    *("__subclasses__", "get_objects", "get_referrers", "expandvars"),
}
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
_SCALARS = (bool, int, float, str, type(None))
_TAKING_NAMES = ("KW_NAMES", "CALL_KW", "IMPORT_NAME")


@dataclass
class Fingerprint:
    code: dict[str, str] = field(default_factory=dict)
    """A digest for each function, class and constant, by name."""
    libraries: dict[str, str] = field(default_factory=dict)
    obstacle: str | None = None
    """Why the fingerprint is incomplete, if it is."""
    texts: set[str] = field(default_factory=set)
    """Its text constants, any of which may name a file."""
    paths: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    """The attributes that it reads, and the library functions that it reaches."""
    packages: set[str] = field(default_factory=set)
    """The top-level packages of the libraries that it reaches."""
    standard: set[str] = field(default_factory=set)
    """Those of the standard library."""
    generators: list[Any] = field(default_factory=list)
    """Of random numbers, which outlive a call."""
    reaches_global_random: bool = False
    """Whether it holds a way to NumPy's global random state, which it may or may not take."""
    memoisers: list[Any] = field(default_factory=list)
    """Numba kernels and lru_caches, which hold on to what old code and constants gave."""


def fingerprint(thing: Any) -> Fingerprint:
    """The fingerprint of a node or a class."""
    home = thing.function.__module__ if isinstance(thing, Node) else thing.__module__
    root = thing.function if isinstance(thing, Node) else None
    return _Walk(home.partition(".")[0], root).around(thing)


def fingerprint_of_patches(modules: Iterable[str]) -> Fingerprint:
    found = patches.in_modules(modules)
    if not found:
        return Fingerprint()
    walked = _Walk("", None).around(_Constant(found))
    return dataclasses.replace(
        walked, code={f"patched {', '.join(found)}": digest_json(walked.code)}
    )


class _Walk:
    def __init__(self, own_package: str, root: Any) -> None:
        self.own_package, self.root = own_package, root
        self.found = Fingerprint()
        self.queue: list[tuple[str, Any]] = []
        self.labels: dict[Any, str] = {}
        self.taken: set[str] = set()

    def around(self, thing: Any) -> Fingerprint:
        found = self.found
        try:
            self.describe(thing)
            self.drain()
            # A library's functions call each other, so any patch in it may count.
            patched = patches.in_packages(found.packages)
            for name, patch in patched.items():
                self.enqueue(name, f"patched {name}", _Constant(patch))
            self.drain()
        except Exception as error:  # the walk calls into arbitrary objects
            found.obstacle = f"it reaches something that cannot be identified ({error})"
        return found

    def drain(self) -> None:
        while len(self.found.code) < len(self.queue):
            label, part = self.queue[len(self.found.code)]
            self.found.code[label] = digest_json(self.expand(part))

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
        package = str(namespace.get("__name__")).partition(".")[0]
        if not libraries.is_installed_module(namespace):
            return False
        if package == "flowseg":
            return True
        if package in sys.stdlib_module_names:
            self.found.standard.add(package)
            return True
        versions = libraries.versions_behind(package)
        self.found.libraries |= versions or {}
        if package != self.own_package:
            self.found.packages.add(package)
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
        is_named = exported is thing or (isinstance(thing, type) and objects.is_native(thing))
        return is_named and not patches.is_patch(thing, "") and self.is_library(vars(module))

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
        if kind is str:
            self.found.texts.add(thing)
            if thing == "__subclasses__":  # for getattr
                self.found.obstacle = f"it uses {thing}"
        if isinstance(thing, os.PathLike):
            self.found.paths.add(str(thing))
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
            return ["dict", *([self.key(key), self.describe(part)] for key, part in thing.items())]
        if kind is np.ndarray and not thing.dtype.hasobject:
            return objects.array_digest(thing)
        if kind is CellType:
            return self.describe(objects.contents_of(thing))
        if isinstance(thing, ModuleType):
            if self.is_library(vars(thing)):
                self.found.reaches_global_random |= objects.leads_to_global_random(thing)
                return ["library", thing.__name__]
            return self.enqueue(id(thing), f"module {thing.__name__}", thing)
        if self.is_library_name(thing):
            return self.library_object(thing)
        if exported := self.exported_instance(thing):
            return ["library", *exported]
        name = f"node {thing.name}" if kind is Node else getattr(thing, "__qualname__", None)
        return self.enqueue(id(thing), name if type(name) is str else f"a {kind.__name__}", thing)

    def key(self, key: Any) -> Any:
        """An attribute's name is no text that could name a file."""
        return key if type(key) is str and key.isidentifier() else self.describe(key)

    def library_object(self, thing: Any) -> Any:
        """Its own name, which differs from the one that it is reached by if it was swapped in."""
        given = [getattr(thing, key, None) for key in ("__module__", "__qualname__", "__name__")]
        names = [name for name in given if type(name) is str]
        self.found.names.update(names[-1:])
        self.found.reaches_global_random |= objects.leads_to_global_random(thing)
        if type(thing) is not FunctionType:
            return ["library", names]
        defaults = [*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values()]
        return ["library", names, [repr(each) for each in defaults if type(each) in _SCALARS]]

    def library_attribute(self, module: ModuleType, after: Sequence[dis.Instruction]) -> Any:
        """What a chain such as scipy.ndimage.label leads to now."""
        thing: Any = module
        for step in after:
            if step.opname not in _ATTRIBUTE_LOADS or not isinstance(thing, ModuleType):
                break
            thing = objects.attribute_of(thing, step.argval)
            is_partial = isinstance(thing, functools.partial)
            if is_partial or patches.is_patch(thing, step.argval) or id(thing) in _OPAQUE:
                return self.describe(thing)
        if objects.is_generator(getattr(thing, "__self__", None)):
            self.found.obstacle = f"it draws on the global random state of {module.__name__}"
        return repr(thing) if type(thing) in _SCALARS else self.library_object(thing)

    def expand(self, part: Any) -> Any:
        if isinstance(part, _Constant):
            return self.describe(part.value)
        if isinstance(part, FunctionType):
            return self.function(part)
        return self.describe(self.ingredients(part))

    def ingredients(self, thing: Any) -> Any:
        if objects.is_memoiser(thing):
            self.found.memoisers.append(thing)
        if objects.is_generator(thing):
            self.found.generators.append(thing)
        parts = objects.parts_of(thing)
        if not isinstance(parts, str):
            return parts
        home = objects.home_of(thing, parts)
        if callable(thing) and not (home and self.is_library(vars(home))):
            raise TypeError(f"the compiled function {parts}")
        self.found.names.add(parts)
        return type(thing), parts

    def function(self, function: FunctionType) -> Any:
        is_library = self.is_library(function.__globals__)
        code = function.__code__
        if is_library and hasattr(function, "registry") and hasattr(function, "dispatch"):
            return ["singledispatch", self.describe(function.registry)]
        # The node's own are among its settings.
        keywords = None if function is self.root else function.__kwdefaults__
        state = function.__defaults__, keywords, function.__closure__, vars(function)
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
        imported = _imported_modules(steps)
        for index, step in enumerate(steps):
            # Not through `argval`, which Python 3.11 leaves blank for a call's keywords.
            is_constant = step.opcode in dis.hasconst
            operand = code.co_consts[step.arg or 0] if is_constant else step.argval
            if isinstance(operand, CodeType):
                described.append(self.code(operand, namespace))
                continue
            # The flag bits of `arg` matter, but an index into the constants shifts with docstrings.
            flags = None if is_constant else step.arg
            is_name = type(operand) in (str, tuple) and (
                not is_constant or any(s.opname in _TAKING_NAMES for s in steps[index : index + 2])
            )
            described.append(
                [step.opname, flags, repr(operand) if is_name else self.describe(operand)]
            )
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                described.append(self.global_name(namespace, step.argval, steps[index + 1 :]))
            elif "LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF":
                name = operand[-1] if type(operand) is tuple else operand  # two steps in one
                module = sys.modules.get(imported.get(name, ""))
                if module and self.is_library(vars(module)):
                    described.append(self.library_attribute(module, steps[index + 1 :]))
            elif step.opname == "IMPORT_NAME":
                level, names = steps[index - 2].argval, steps[index - 1].argval
                described.append(self.local_import(namespace, step.argval, names, level))
            elif step.opname in _ATTRIBUTE_LOADS:
                self.found.names.add(step.argval)
                if step.argval in _OPAQUE_ATTRIBUTES:
                    self.found.obstacle = f"it uses {step.argval}"
        return described

    def global_name(
        self, namespace: dict[str, Any], name: str, after: Sequence[dis.Instruction]
    ) -> Any:
        """What a name holds. Of a module, only the attribute that is read next counts."""
        if name not in namespace:
            return self.describe(vars(sys.modules["builtins"]).get(name))
        thing = namespace[name]
        self.found.names |= {name} & {"__file__"}
        if isinstance(thing, ModuleType) and after and after[0].opname in _ATTRIBUTE_LOADS:
            attribute = after[0].argval
            if self.is_library(vars(thing)):
                return [thing.__name__, self.library_attribute(thing, after)]
            if attribute in vars(thing):
                return self.global_name(vars(thing), attribute, after[1:])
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


def _imported_modules(steps: Sequence[dis.Instruction]) -> dict[str, str]:
    """The dotted name of what each import inside a function binds, by variable."""
    found, module, bound = {}, "", ""
    for index, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            has_names = steps[index - 1].argval
            bound = module = step.argval if has_names else step.argval.partition(".")[0]
        elif step.opname == "IMPORT_FROM":
            bound = f"{bound or module}.{step.argval}"
        elif step.opname.startswith("STORE_") and bound:
            found[step.argval[0] if type(step.argval) is tuple else step.argval], bound = bound, ""
    return found
