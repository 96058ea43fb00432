"""What a search may try for each setting or node."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pydantic

from flowseg.errors import PipelineError, Problem, UsageError, suggest
from flowseg.graph.address import Address
from flowseg.graph.language.document import Document
from flowseg.graph.language.loader import Loader
from flowseg.graph.settings import Useful, numbers_in
from flowseg.graph.spec import Spec
from flowseg.pipeline import Pipeline
from flowseg.studies.factors import SET, Level, level_of, read_levels


class Span(NamedTuple):
    """A range of numbers."""

    useful: Useful
    is_whole: bool

    def at(self, share: float) -> float:
        """To four figures, which is all that a person would write."""
        value = self.useful.at(share)
        return round(value) if self.is_whole else self.rounded(value)

    def rounded(self, value: float) -> float:
        return (
            value
            if self.is_whole
            else min(max(float(f"{value:.4g}"), self.useful.low), self.useful.high)
        )


class _SpanEntry(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", strict=True)

    low: float | None = None
    high: float | None = None
    log: bool = False


class Ranges:
    """A span, or levels by label, for each name under a key of the study file."""

    def __init__(self, part: Document, base: Pipeline, loader: Loader) -> None:
        """Mistakes are noted in the loader."""
        self.base, self._loader, self._origin = base, loader, part.origin
        self.of: dict[str, Span | dict[str, Level]] = {}
        self._specs = [base.spec]
        """The baseline, and what each choice of a node makes of it."""
        for name in sorted(part.data, key=lambda name: bool(Address.parse(name).key)):
            try:
                self.of[name] = self._read(name, part.part(name))
            except PipelineError as error:
                loader.problems += error.problems
            except UsageError as error:
                loader.problems.append(Problem(part.place(name), str(error)))

    def _read(self, name: str, part: Document) -> Span | dict[str, Level]:
        if not Address.parse(name).key:
            if part.data == "auto":
                raise UsageError(f'"auto" is for settings. For "{name}", list nodes, keep or skip.')
            levels = read_levels(name, part, self._loader.problems)
            self._specs += [self._applied(self.base.spec, [each]).spec for each in levels.values()]
            return levels
        schema, useful = self._declared(name)
        numbers = list(numbers_in(schema))
        is_number = bool(numbers) and "array" not in str(schema.get("type", schema.get("anyOf")))
        is_span = isinstance(part.data, dict) and {"low", "high"} & set(part.data)
        if is_span and is_number:
            entry = part.validated(_SpanEntry, self._loader.problems)
            if entry.low is None or entry.high is None:
                raise UsageError(f'the range of "{name}" needs a number for both "low" and "high".')
            useful = Useful(entry.low, entry.high, entry.log)
        elif is_span:
            raise UsageError(f'"{name}" is not one number, so list the values to try.')
        elif part.data != "auto":
            return self._legal(read_levels(name, part, self._loader.problems), name)
        elif choices := schema.get("enum") or (schema.get("type") == "boolean" and [False, True]):
            return read_levels(name, Document(choices, self._origin), self._loader.problems)
        if not (useful and is_number):
            raise UsageError(f'"{name}" declares no useful range. Give {{low, high}} or a list.')
        if not any(map(useful.fits, numbers)):
            raise UsageError(
                f'{useful.low:g} and {useful.high:g} must be legal values of "{name}".'
            )
        return Span(useful, all(number["type"] == "integer" for number in numbers))

    def _declared(self, name: str) -> tuple[dict[str, Any], Useful | None]:
        node_name, key = Address.parse(name)
        steps = [spec.steps[node_name] for spec in self._specs if node_name in spec.steps]
        nodes = [step.node for step in steps if step.node]
        for node in nodes:
            if key in node.defaults:
                schema = node.settings_model.model_json_schema()["properties"][key]
                return schema, node.useful.get(key)
        if not nodes:
            raise UsageError(
                f'there is no node "{node_name}". {suggest(node_name, self.base.spec.steps)}'
            )
        raise UsageError(f'"{node_name}" has no setting "{key}". {suggest(key, nodes[0].defaults)}')

    def _legal(self, levels: dict[str, Level], name: str) -> dict[str, Level]:
        spec = next(spec for spec in self._specs if has_setting(spec, name))
        for level in levels.values():
            self._applied(spec, [level])
        return levels

    def _applied(self, spec: Spec, levels: list[Level]) -> Pipeline:
        loader = Loader(self._loader.vocabulary)
        for level in levels:
            spec = loader.apply(level.patch, spec)
        return Pipeline.checked(spec, "study", loader)

    def pipeline(self, chosen: Mapping[str, Any], base: Pipeline | None = None) -> Pipeline:
        """With a number or a label for each name. A setting that the chosen node lacks is left out.

        Raises PipelineError if the choices do not fit together.
        """
        levels = {}
        for name, choice in chosen.items():
            known = self.of[name]
            if isinstance(known, Span):
                levels[name] = level_of(name, Document(choice, self._origin))
            else:
                levels[name] = known[choice]
        loader, spec = Loader(self._loader.vocabulary), (base or self.base).spec
        for name, level in sorted(levels.items(), key=lambda item: item[1].phase):
            if level.phase != SET or has_setting(spec, name):
                spec = loader.apply(level.patch, spec)
        return Pipeline.checked(spec, "study", loader)


def has_setting(spec: Spec, name: str) -> bool:
    node, key = Address.parse(name)
    step = spec.steps.get(node)
    return bool(step and step.node and key in step.node.defaults)
