"""Declaring a node: ports, settings and outputs are all read from a function's signature."""

import inspect
import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial, update_wrapper
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Generic, NamedTuple, ParamSpec, TypedDict, TypeVar, Unpack, overload

import pydantic
import pydantic_core

from flowseg.base import source
from flowseg.errors import UsageError, suggest
from flowseg.graph.settings import Role, Useful, mentions_path, numbers_in, parts_of_hint
from flowseg.graph.value import Value

P = ParamSpec("P")
R = TypeVar("R")
Mark = TypeVar("Mark")

RESERVED: set[str] = set()
"""The names of the built-in nodes, whether or not they have been imported."""
DECLARED: dict[str, "AnyNode"] = {}
"""Every node by name. Declaring a name again replaces it, as rerunning a notebook cell does."""


class Port(NamedTuple):
    """The type of an input or an output."""

    type: type[Value]
    optional: bool = False
    variable: str | None = None
    """The TypeVar's name, where an output has whatever type an input was given."""

    def __str__(self) -> str:
        return f"{self.type.__name__}?" if self.optional else self.type.__name__


class Declarations(TypedDict, total=False):
    """What others need to know of a node, and its signature cannot say."""

    name: str | None
    """In place of the function's."""
    store: bool
    """False if its output is cheaper to rebuild than to keep on disk."""
    prefilter: bool
    """It smooths its input for the sake of later stages."""
    resizes: bool
    """Its output may have another size than its input."""
    keeps_classes: bool
    """It gives as many classes as its Labels, Mixture or Seeds have."""
    masks: bool
    """It may mask pixels that were valid."""
    rejects: bool
    """It may give 0 to pixels that had a label."""
    reads_ids: bool
    """The values of its labels' ids mean something to it, and not only which are equal."""
    selective: bool
    """It declines most inputs."""
    needs: dict[str, str]
    """The optional modules that it imports when it runs, each with what to install for it."""
    fetches: Callable[[Mapping[str, Any]], Sequence[Path]]
    """For a built-in node: from its settings, the files that it reads. This may download them."""


class Node(Generic[P, R]):
    """A stage. Calling it calls its function, with the settings checked."""

    def __init__(self, function: Callable[P, R], **declared: Unpack[Declarations]) -> None:
        update_wrapper(self, function)
        self.function = function
        self.name = declared.get("name") or function.__name__
        self.store = declared.get("store", True)
        self.prefilter = declared.get("prefilter", False)
        self.resizes = declared.get("resizes", False)
        self.keeps_classes = declared.get("keeps_classes", False)
        self.masks = declared.get("masks", False)
        self.rejects = declared.get("rejects", False)
        self.reads_ids = declared.get("reads_ids", False)
        self.selective = declared.get("selective", False)
        self.needs = declared.get("needs", {})
        self.fetches = declared.get("fetches")
        if not isinstance(self.needs, dict):
            raise self._misdeclared('write needs={"MODULE": "what to install"}')
        for key in declared:
            if key not in Declarations.__annotations__:
                mend = suggest(key, Declarations.__annotations__)
                raise UsageError(f'Node "{self.name}" cannot declare "{key}". {mend}')
        self.built_in = source.covers(getattr(function, "__globals__", {}))
        """Whether the digest of flowseg's source stands for its code."""
        self.doc = inspect.getdoc(function) or ""
        try:
            self.hints = typing.get_type_hints(function, include_extras=True)
        except NameError as error:
            raise self._misdeclared(f"an annotation cannot be read: {error}") from None
        self.ports: dict[str, Port] = {}
        self.defaults: dict[str, Any] = {}
        """Every setting's default, or `...` where it has none."""
        for parameter in inspect.signature(function).parameters.values():
            self._declare(parameter)
        self.outputs = self._declared_outputs()
        """By name. A lone output's name is empty."""
        if not self.built_in:  # those are tested, and building their schemas would slow each start
            self.check_useful_ranges()

    def _misdeclared(self, cause: str) -> UsageError:
        return UsageError(f'Node "{self.name}" ({self.function.__module__}): {cause}.')

    def _declare(self, parameter: inspect.Parameter) -> None:
        name = parameter.name
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise self._misdeclared(f'"{parameter}" has no fixed name; list each port and setting')
        if name not in self.hints:
            raise self._misdeclared(f'"{name}" needs a type annotation')
        if isinstance(parameter.default, Useful):
            raise self._misdeclared(f'the range of "{name}" goes in Annotated[TYPE, Useful(...)]')
        if parameter.kind is parameter.KEYWORD_ONLY:
            self.defaults[name] = ... if parameter.default is parameter.empty else parameter.default
        else:
            self.ports[name] = self._port(f'port "{name}"', self.hints[name])

    def _port(self, what: str, hint: Any) -> Port:
        if typing.get_origin(hint) is typing.Annotated:
            hint = typing.get_args(hint)[0]
        is_union = typing.get_origin(hint) in (typing.Union, UnionType)
        members = typing.get_args(hint) if is_union else (hint,)
        kind, *others = [member for member in members if member is not NoneType] or [None]
        variable = None
        if isinstance(kind, TypeVar):
            kind, variable = kind.__bound__ or Value, kind.__name__
        if others or not (isinstance(kind, type) and issubclass(kind, Value)):
            raise self._misdeclared(
                f"{what} must have one value type from flowseg.values, not {hint!r}. "
                'Settings go after a "*"'
            )
        return Port(kind, NoneType in members, variable)

    def _declared_outputs(self) -> dict[str, Port]:
        returned = self.hints.get("return")
        if hasattr(typing.get_origin(returned), "_fields"):  # a generic NamedTuple
            returned = typing.get_origin(returned)
        hints = typing.get_type_hints(returned) if hasattr(returned, "_fields") else {"": returned}
        outputs = {name: self._port("the output", hint) for name, hint in hints.items()}
        variables = {port.variable for port in self.ports.values() if not port.optional}
        if not outputs or any(output.optional for output in outputs.values()):
            raise self._misdeclared("it must always give its outputs")
        if any(out.variable and out.variable not in variables for out in outputs.values()):
            raise self._misdeclared("a TypeVar in the output must be that of a required port")
        return outputs

    @property
    def first_output(self) -> Port:
        return next(iter(self.outputs.values()))

    @cached_property
    def path_settings(self) -> tuple[str, ...]:
        """The settings that name files or folders."""
        return tuple(name for name in self.defaults if mentions_path(self.hints[name]))

    @cached_property
    def code_settings(self) -> tuple[str, ...]:
        """The settings whose check imports what they name."""
        imports: Any = pydantic.ImportString
        return tuple(
            name
            for name in self.defaults
            if any(p is imports or isinstance(p, imports) for p in parts_of_hint(self.hints[name]))
        )

    def _marks(self, kind: type[Mark]) -> dict[str, Mark]:
        return {
            name: part
            for name in self.defaults
            for part in parts_of_hint(self.hints[name])
            if isinstance(part, kind)
        }

    @cached_property
    def useful(self) -> dict[str, Useful]:
        """The useful range of each setting that declares one. A list's is that of its numbers."""
        return self._marks(Useful)

    @cached_property
    def roles(self) -> dict[str, Role]:
        """The role of each setting that declares one."""
        return self._marks(Role)

    def setting_for(self, role: Role) -> str | None:
        return next((name for name in self.roles if self.roles[name] is role), None)

    def require_installed(self) -> None:
        for module, remedy in self.needs.items():
            package = module.partition(".")[0]
            if sys.modules.get(package) is None and find_spec(package) is None:
                raise UsageError(f"The node {self.name} needs {module}. Install {remedy}.")

    def check_useful_ranges(self) -> None:
        for name, useful in self.useful.items():
            numbers = list(numbers_in(self.settings_model.model_json_schema()["properties"][name]))
            if not (numbers and all(map(useful.fits, numbers))):
                raise self._misdeclared(f'both ends of {useful} must be legal values of "{name}"')

    @property
    def summary(self) -> str:
        return " ".join(self.doc.partition("\n\n")[0].split())

    @cached_property
    def settings_model(self) -> type[pydantic.BaseModel]:
        # Under aliases, so that a setting may be called "copy" or "schema" as pydantic's own are.
        fields: dict[str, Any] = {
            f"setting_{name}": (self.hints[name], default)
            for name, default in self.defaults.items()
        }
        config = pydantic.ConfigDict(
            extra="forbid",
            strict=True,
            allow_inf_nan=False,
            alias_generator=lambda field: field.removeprefix("setting_"),
        )
        try:
            return pydantic.create_model(self.name, __config__=config, **fields)
        except pydantic.PydanticUserError:
            raise self._misdeclared("settings must have types that a YAML file can hold") from None

    def validate(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """All settings, with defaults filled in. Raises pydantic's ValidationError."""
        model = self.settings_model.model_validate_json(pydantic_core.to_json(as_json(settings)))
        return {name: getattr(model, f"setting_{name}") for name in self.defaults}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        for name, given in [*zip(self.ports, args), *kwargs.items()]:
            if name in self.ports and not isinstance(given, self.ports[name].type | None):
                wanted, kind = self.ports[name].type.__name__, type(given).__name__
                raise UsageError(
                    f'{self.name}: "{name}" takes the value type {wanted}, not {kind}.'
                )
        settings = {name: given for name, given in kwargs.items() if name not in self.ports}
        if settings:
            kwargs.update(self.validate(settings))
        returned = self.function(*args, **kwargs)
        if isinstance(returned, Value):
            returned.complete()
        return returned

    def __repr__(self) -> str:
        ports = ", ".join(f"{name}: {port}" for name, port in self.ports.items())
        outputs = ", ".join(
            f"{name}: {port}" if name else str(port) for name, port in self.outputs.items()
        )
        return f"{self.name}({ports}) -> {outputs}"

    def __reduce_ex__(self, protocol: typing.SupportsIndex) -> str | tuple[Any, ...]:
        if self.built_in:
            return _import_node, (self.function.__module__, self.function.__name__)
        state = {name: part for name, part in vars(self).items() if name != "settings_model"}
        return object.__new__, (Node,), state


AnyNode = Node[..., Any]


def _import_node(module: str, name: str) -> Any:
    return getattr(import_module(module), name)


def as_json(settings: Any) -> Any:
    """Settings as a file would hold them: lists for tuples, Python's numbers for NumPy's."""
    return pydantic_core.to_jsonable_python(
        settings, fallback=lambda other: other.tolist() if hasattr(other, "tolist") else repr(other)
    )


@overload
def node(function: Callable[P, R], /) -> Node[P, R]: ...
@overload
def node(**declared: Unpack[Declarations]) -> Callable[[Callable[P, R]], Node[P, R]]: ...
def node(function: Any = None, /, **declared: Unpack[Declarations]) -> Any:
    """Declare a pure function as a node.

    Positional parameters are its ports and keyword-only parameters its settings. It returns a
    value, or a NamedTuple of values. Keywords are its `Declarations`.
    """
    if function is None:
        return partial(node, **declared)
    new = Node(function, **declared)
    if new.name in RESERVED and not new.built_in:
        raise UsageError(f'"{new.name}" is a built-in node. Give yours another name.')
    DECLARED[new.name] = new
    return new
