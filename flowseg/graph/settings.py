"""What a setting's annotation may declare, besides its type and its legal bounds."""

import dataclasses
import math
import typing
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import pydantic

from flowseg.errors import UsageError


@dataclass(frozen=True)
class Useful:
    """The values of a number that are worth trying: `Annotated[float, Useful(0.1, 10, log=True)]`.

    `log` says that ratios matter, not differences. Values outside the range stay legal.
    """

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise UsageError(f"{self!r} must run from a lower number to a higher one.")
        if self.log and self.low <= 0:
            raise UsageError(f"{self!r} is logarithmic, so it must start above 0.")

    def at(self, share: float) -> float:
        """The value that lies this share of the way from `low` (0) to `high` (1)."""
        if self.log:
            value: float = self.low ** (1 - share) * self.high**share
        else:
            value = self.low * (1 - share) + self.high * share
        return min(max(value, self.low), self.high)

    def fits(self, number: Mapping[str, Any]) -> bool:
        """Whether both ends are legal for the JSON Schema of a number."""
        are_whole = self.low % 1 == 0 and self.high % 1 == 0
        return bool(
            (are_whole or number["type"] != "integer")
            and self.low >= number.get("minimum", -math.inf)
            and self.low > number.get("exclusiveMinimum", -math.inf)
            and self.high <= number.get("maximum", math.inf)
            and self.high < number.get("exclusiveMaximum", math.inf)
        )


class Role(Enum):
    """What a setting is for, where others must know: `Annotated[int, Role.CLASS_COUNT]`."""

    CLASS_COUNT = "the number of classes"
    KEEP_CLASSES = "whether no class may be lost"
    CELL_WIDTH = "the width of the samples' cells"
    CHANNELS = "some of the input's channels"
    NO_EFFECT = "a matter of speed alone"


def parts_of_hint(hint: Any) -> Iterator[Any]:
    """An annotation and all within it. Of two marks, the one that was added later comes later."""
    yield hint
    for part in typing.get_args(hint):
        yield from parts_of_hint(part)


def mentions_path(hint: Any, seen: tuple[Any, ...] = ()) -> bool:
    """Whether a setting of this type names a file or folder."""
    for kind in parts_of_hint(hint):
        if not isinstance(kind, type) or kind in seen:
            continue
        if issubclass(kind, pydantic.BaseModel):
            fields = [field.annotation for field in kind.model_fields.values()]
        else:
            fields = list(getattr(kind, "__annotations__", {}).values())
        if issubclass(kind, Path) or any(mentions_path(each, (*seen, kind)) for each in fields):
            return True
    return False


def paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, pydantic.BaseModel) or dataclasses.is_dataclass(value):
        yield from paths_in(getattr(value, "__dict__", {}))
    elif isinstance(value, dict | list | tuple | set | frozenset):
        for part in value.values() if isinstance(value, dict) else value:
            yield from paths_in(part)


def with_paths(data: Any, paths: Collection[Path], change: Callable[[Path], str]) -> Any:
    """JSON, with each text that is one of the paths changed."""
    if isinstance(data, dict):
        return {key: with_paths(part, paths, change) for key, part in data.items()}
    if isinstance(data, list):
        return [with_paths(part, paths, change) for part in data]
    return change(Path(data)) if isinstance(data, str) and Path(data) in paths else data


def numbers_in(schema: Any) -> Iterator[dict[str, Any]]:
    """The parts of a setting's JSON Schema that are of numbers."""
    if isinstance(schema, dict) and schema.get("type") in ("integer", "number"):
        yield schema
    elif isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from numbers_in(part)
