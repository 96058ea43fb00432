"""The base of everything that travels on an edge."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import DTypeLike

from flowseg.base.arrays import read_only
from flowseg.errors import LawError

Laws = Iterator[tuple[str, Any]]
"""Statements about a value, each with whether it holds."""

VALUE_TYPES: dict[str, type["Value"]] = {}
_ATOMS = {type(None), bool, int, float, str}


def array_of(dtype: DTypeLike | None, *, default: Any = dataclasses.MISSING) -> Any:
    """Declare a field that is converted to a contiguous array of this dtype."""
    return dataclasses.field(default=default, metadata={"dtype": dtype})


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(array_of,))
class Value:
    """Subclass this, with annotated fields, to make an immutable type that the cache can store.

    Fields hold arrays, numbers, text, None, other values, and tuples or text-keyed dicts of those.
    """

    per_pixel: ClassVar[bool] = False
    """Whether it is as large as the image, and so identified by recipe rather than by content."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)
        VALUE_TYPES[qualified_name(cls)] = cls

    def __post_init__(self) -> None:
        state = vars(self)
        for name, dtype in _fields(type(self)):
            content = getattr(self, name)
            is_array = dtype is not ... and content is not None
            state[name] = read_only(content, dtype) if is_array else _frozen(content)
        self._require(self.layout())

    def layout(self) -> Laws:
        """Cheap laws about shapes. They are checked whenever a value is made."""
        yield from ()

    def laws(self) -> Laws:
        """Laws about contents. They are checked on inputs and on what users' nodes return."""
        yield from ()

    def check(self) -> None:
        """Raise LawError if this value, or one inside it, breaks a law."""
        self._require(self.laws())
        for content in self.contents().values():
            for part in content if isinstance(content, tuple) else (content,):
                if isinstance(part, Value):
                    part.check()

    def _require(self, laws: Laws) -> None:
        for statement, holds in laws:
            if not holds:
                raise LawError(f"{self!r} breaks a law of its type: {statement}.")

    def contents(self) -> dict[str, Any]:
        """The fields, by name."""
        return {name: getattr(self, name) for name, _ in _fields(type(self))}

    def complete(self) -> None:
        """Work out any field that was deferred, so that it no longer reads a caller's arrays."""
        self.contents()

    def replace(self, **changes: Any) -> Self:
        """A value of the same type with some fields changed."""
        return dataclasses.replace(self, **changes)

    def png(self, context: Sequence["Value"] = ()) -> bytes | None:
        """A picture of the value, if it has one. It may show related values from `context`."""
        return None

    def _repr_png_(self) -> bytes | None:
        return self.png()

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={_brief(part)}" for name, part in self.contents().items())
        return f"{type(self).__name__}({fields})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and _same(self.contents(), other.contents())

    def __getstate__(self) -> dict[str, Any]:
        self.complete()
        # Without what was worked out from the fields.
        memos = {
            name
            for name in vars(self)
            if isinstance(getattr(type(self), name, None), cached_property)
        }
        return {name: part for name, part in vars(self).items() if name not in memos}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays come back writable from another process.
        self.__dict__.update(_frozen(state))


def _declared_fields(kind: Any) -> list[tuple[str, Any]]:
    return [(field.name, field.metadata.get("dtype", ...)) for field in dataclasses.fields(kind)]


_fields: Callable[[type], list[tuple[str, Any]]] = lru_cache(maxsize=256)(_declared_fields)


def qualified_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def _frozen(content: Any) -> Any:
    if type(content) in _ATOMS or (type(content) is tuple and set(map(type, content)) <= _ATOMS):
        return content
    if isinstance(content, np.ndarray) and content.flags.writeable:
        view = content.view()  # the caller's own array stays writable
        view.flags.writeable = False
        return view
    if type(content) in (list, tuple):
        return tuple(map(_frozen, content))
    if type(content) is dict:
        return {name: _frozen(part) for name, part in content.items()}
    return content


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        one, other = np.asarray(one), np.asarray(other)
        return one.dtype == other.dtype and np.array_equal(one, other, one.dtype.kind == "f")
    if isinstance(one, dict) and isinstance(other, dict):
        return _same(tuple(one.items()), tuple(other.items()))
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(one == other or (one != one and other != other))


def _brief(content: Any) -> str:
    if isinstance(content, np.ndarray):
        return f"{content.dtype}{list(content.shape)}"
    text = repr(content)
    return text if len(text) <= 60 else f"{text[:57]}..."
