"""Where nodes and pipelines come from: flowseg, installed packages and plug-in files."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata, resources
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import cast

from flowseg import nodes
from flowseg import values as values  # which declares the built-in types
from flowseg.errors import UsageError
from flowseg.graph.engine.invoke import users_traceback
from flowseg.graph.language.loader import Loader
from flowseg.graph.language.vocabulary import Vocabulary
from flowseg.graph.node import DECLARED, RESERVED, AnyNode
from flowseg.graph.node import node as node
from flowseg.graph.value import VALUE_TYPES

_FOLDER = Path(str(resources.files("flowseg.pipelines")))
BUILT_IN = dict(sorted((file.stem, file) for file in _FOLDER.glob("*.yaml")))
STUDIES = dict(sorted((file.stem, file) for file in (_FOLDER / "studies").glob("*.yaml")))
PLUGINS: dict[str, ModuleType] = {}
RESERVED.update(dir(nodes))


@cache
def _import_installed() -> None:
    for entry_point in metadata.entry_points(group="flowseg.nodes"):
        try:
            entry_point.load()
        except Exception as error:  # one broken package must not stop pipelines that don't use it
            warnings.warn(f"The nodes of {entry_point.value} did not load: {error!r}", stacklevel=1)


class _Known(Mapping[str, AnyNode]):
    """A built-in node is imported only when it is looked up."""

    def __init__(self) -> None:
        self._users = {name: each for name, each in dict(DECLARED).items() if name not in RESERVED}

    def __getitem__(self, name: str) -> AnyNode:
        return cast(AnyNode, getattr(nodes, name)) if name in RESERVED else self._users[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*sorted(RESERVED), *self._users])

    def __len__(self) -> int:
        return len(RESERVED) + len(self._users)


def known_nodes() -> Mapping[str, AnyNode]:
    """Every node that a pipeline file may use, by name."""
    _import_installed()
    return _Known()


def vocabulary() -> Vocabulary:
    """As it is now. Another thread may declare more."""
    known = known_nodes()
    types = {kind.__name__: kind for kind in list(VALUE_TYPES.values())}
    return Vocabulary(known, types, BUILT_IN)


def new_loader() -> Loader:
    return Loader(vocabulary())


def load_plugin(path: str | Path) -> ModuleType:
    """Run a Python file, so that pipelines can use its nodes. It may import its neighbours."""
    file = Path(path).resolve()
    try:
        source = file.read_bytes()
    except OSError as error:
        raise UsageError(f"{path}: the plug-in cannot be read: {error.strerror}.") from None
    _import_installed()
    before = dict(DECLARED)
    module = ModuleType(_module_name(file))
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        # From the source, because Python's bytecode cache misses a quick edit of equal length.
        exec(compile(source, file, "exec"), vars(module))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    except Exception as error:
        raise UsageError(f"{path}: the plug-in failed.\n{users_traceback(error)}") from error
    PLUGINS[module.__name__] = module
    for name, old in before.items():
        home = old.function.__module__
        if DECLARED[name] is not old and home in PLUGINS and home != module.__name__:
            DECLARED[name] = old
            raise UsageError(f'{path}: {home}.py also has a node "{name}". Rename one of them.')
    return module


def _module_name(file: Path) -> str:
    """The name that a neighbour would import it by, unless another module owns that name."""
    name = file.stem.replace(".", "_")
    while True:
        if name in sys.modules:
            owner = getattr(sys.modules[name], "__file__", "built in")
        else:
            owner = (spec.origin or "built in") if (spec := find_spec(name)) else str(file)
        if owner == str(file):
            return name
        name += "_"
