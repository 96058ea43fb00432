"""Valid settings of a sane size, drawn from a node's declaration."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pydantic
from hypothesis import strategies as st

from flowseg.errors import UsageError
from flowseg.graph.node import AnyNode, as_json
from flowseg.graph.settings import Role, Useful


def settings_of(
    node: AnyNode, channels: Sequence[str] = (), overrides: Mapping[str, Any] | None = None
) -> st.SearchStrategy[dict[str, Any]]:
    """Numbers stay within their useful range, or else within four times the default.

    A setting with the role CHANNELS takes some of `channels`. An override is a strategy or a
    fixed value.
    """
    model = node.settings_model.model_json_schema()
    drawn = {name: as_strategy(given) for name, given in (overrides or {}).items()}
    for name, default in node.defaults.items():
        if name in drawn:
            continue
        usual = [] if default is ... else [as_json(default)]
        numbers = partial(_numbers, useful=node.useful.get(name), default=default)
        others = _from_schema(model["properties"][name], model.get("$defs", {}), numbers)
        if node.roles.get(name) is Role.CHANNELS and channels:
            others = st.lists(st.sampled_from(channels), min_size=1, unique=True)
        drawn[name] = st.one_of(*map(st.just, usual), others)
        if drawn[name].is_empty:
            raise UsageError(f'Give check_node settings={{"{name}": ...}}: it cannot be drawn.')

    def validated(settings: Mapping[str, Any]) -> dict[str, Any] | None:
        try:
            return node.validate(settings)
        except pydantic.ValidationError:
            return None

    return st.fixed_dictionaries(drawn).map(validated).filter(lambda valid: valid is not None)  # type: ignore[return-value]


def as_strategy(given: Any) -> st.SearchStrategy[Any]:
    return given if isinstance(given, st.SearchStrategy) else st.just(given)


def _from_schema(
    schema: Mapping[str, Any],
    definitions: Mapping[str, Any],
    numbers: Callable[..., st.SearchStrategy[Any]],
) -> st.SearchStrategy[Any]:
    if "$ref" in schema:
        return _from_schema(definitions[schema["$ref"].rpartition("/")[2]], definitions, numbers)
    if "anyOf" in schema:
        return st.one_of([_from_schema(part, definitions, numbers) for part in schema["anyOf"]])
    if "enum" in schema or "const" in schema:
        return st.sampled_from(schema.get("enum") or [schema["const"]])
    match schema.get("type"):
        case "null":
            return st.none()
        case "boolean":
            return st.booleans()
        case "integer" | "number":
            return numbers(schema)
        case "array" if "prefixItems" in schema:
            return st.tuples(
                *(_from_schema(part, definitions, numbers) for part in schema["prefixItems"])
            )
        case "array":
            items = _from_schema(schema.get("items", {}), definitions, numbers)
            least = schema.get("minItems", 0)
            if not items.is_empty:
                return st.lists(items, min_size=least, max_size=schema.get("maxItems", least + 3))
    return st.nothing()  # free text has a meaning that its type does not tell


def _numbers(
    schema: Mapping[str, Any], useful: Useful | None, default: Any
) -> st.SearchStrategy[Any]:
    span = useful or _around(schema, default if isinstance(default, int | float) else 0)
    if not isinstance(span, Useful):
        return st.just(span)
    inside: st.SearchStrategy[Any] = st.integers(0, 64).map(lambda step: span.at(step / 64))
    if schema["type"] == "integer":
        inside = inside.map(round)
    edges = [schema[key] for key in ("minimum", "maximum") if schema.get(key) in (0, 1)]
    return st.one_of(inside, inside, *map(st.just, edges))


def _around(schema: Mapping[str, Any], default: float) -> Useful | float:
    """A range for a setting that declares none, or the only value in it."""
    size = abs(default) or 4
    low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    wanted = (
        sorted([default / 4, default * 4])
        if default
        else [-size * (schema["type"] != "integer"), size]
    )
    start, stop = max(low, wanted[0]), min(high, wanted[1])
    if start >= stop:  # the bounds lie away from the usual range
        start = low if math.isfinite(low) else high - size
        stop = min(high, start + max(size, abs(start)))
    if schema["type"] == "integer":
        start, stop = math.ceil(start), math.floor(stop)
    return Useful(start, stop) if start < stop else start
