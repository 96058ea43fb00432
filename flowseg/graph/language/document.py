"""YAML 1.2 files as plain data that remembers its lines, within fixed limits."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pydantic
from ruamel import yaml
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from flowseg.errors import PipelineError, Place, Problem, suggest

MAX_BYTES = 1_000_000
MAX_LEVELS = 32

Trail = tuple[str | int, ...]
Model = TypeVar("Model", bound=pydantic.BaseModel)

_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {_TAG + name for name in ("str", "timestamp", "value", "merge")}
_NUMBER_TAGS = {_TAG + name for name in ("int", "float", "bool", "null")}


@dataclass(frozen=True)
class Document:
    """Data, with the line of each part of it."""

    data: Any
    origin: str
    lines: Mapping[Trail, int] = field(default_factory=dict)
    folder: Path = Path()
    """Where its relative paths start."""
    prefix: Trail = ()
    size: int = 0
    """In bytes, with aliases written out."""

    def place(self, *address: str | int) -> Place:
        """The place of a part, or of the nearest thing around it that exists."""
        address = self.prefix + address
        while address and address not in self.lines:
            address = address[:-1]
        return Place(self.origin, self.lines.get(address, 0))

    def part(self, *address: str | int) -> "Document":
        data = self.data
        for key in address:
            data = data[key]
        return Document(data, self.origin, self.lines, self.folder, self.prefix + address)

    def validated(self, model: type[Model], problems: list[Problem], where: str = "") -> Model:
        """The data as `model`. Keys that do not fit are reported and left out."""
        data = self.data if isinstance(self.data, dict) else {}
        keys = [info.alias or name for name, info in model.model_fields.items()]
        if data is not self.data:
            text = (
                f"{where}expected keys such as {', '.join(keys[:4])}, but found {self.data!r:.40}."
            )
            problems.append(Problem(self.place(), text, "Write each as key: value."))
        try:
            return model.model_validate(data)
        except pydantic.ValidationError as error:
            faults = error.errors()
        for fault in faults:
            path = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                text, mend = f'unknown key "{path}".', suggest(str(fault["loc"][-1]), keys)
            else:
                text, mend = f'"{path}" cannot be {fault["input"]!r:.40}.', f"{fault['msg']}."
            problems.append(Problem(self.place(*fault["loc"]), where + text, mend))
        unfit = {fault["loc"][0] for fault in faults}
        return model.model_validate({key: data[key] for key in data if key not in unfit})


def read_document(path: Path, problems: list[Problem]) -> Document:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise _refusal(Place(str(path)), f"cannot be read: {error.strerror}.") from None
    return parse_document(text, str(path), path.parent, problems)


def parse_document(text: bytes, origin: str, folder: Path, problems: list[Problem]) -> Document:
    """Parse YAML. Faults that leave the rest readable are added to `problems`; others raise."""
    if len(text) > MAX_BYTES:
        raise _refusal(Place(origin), "the file is larger than the limit of 1 MB.")
    parser = yaml.YAML(typ="safe", pure=True)
    parser.max_depth = MAX_LEVELS
    try:
        root = parser.compose(text)
    except MaxDepthExceededError as error:
        raise _too_deep(Place(origin, error.problem_mark.line + 1)) from None
    except MarkedYAMLError as error:
        raise _syntax_error(error, origin) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        cause = str(error).partition("\n")[0]
        raise _refusal(Place(origin), f"not YAML text: {cause}.", "Save it as UTF-8.") from None
    if root is None:
        raise _refusal(Place(origin, 1), "the file is empty.")
    builder = _Builder(origin, parser, problems)
    size = builder.measure(root, 1)
    builder.lines[()] = root.start_mark.line + 1
    return Document(builder.build(root, ()), origin, builder.lines, folder, size=size)


def parse_scalar(text: str, origin: str) -> Any:
    """A value typed on a command line, read as it would be in a file."""
    problems: list[Problem] = []
    data = parse_document(text.encode(errors="replace") or b"''", origin, Path(), problems).data
    if problems:
        raise PipelineError(problems)
    return data


def _refusal(place: Place, text: str, mend: str = "") -> PipelineError:
    return PipelineError([Problem(place, text, mend)])


def _too_deep(place: Place) -> PipelineError:
    return _refusal(place, f"nested deeper than the limit of {MAX_LEVELS} levels.")


def _syntax_error(error: MarkedYAMLError, origin: str) -> PipelineError:
    mark = error.problem_mark or error.context_mark
    place = Place(origin, mark.line + 1 if mark else 1)
    if mark and mark.buffer and mark.buffer[mark.pointer :].startswith("\t"):
        return _refusal(place, "YAML does not allow a tab here.", "Use spaces.")
    since = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
    context = f" ({error.context}{since})" if error.context else ""
    mend = "Check the indentation and brackets, and put text that has punctuation in quotes."
    return _refusal(place, f"not valid YAML: {error.problem}{context}.", mend)


class _Builder:
    def __init__(self, origin: str, parser: yaml.YAML, problems: list[Problem]) -> None:
        self.origin, self.parser, self.problems = origin, parser, problems
        self.lines: dict[Trail, int] = {}
        self.sizes: dict[tuple[int, int], int] = {}

    def place(self, node: yaml.Node) -> Place:
        return Place(self.origin, node.start_mark.line + 1)

    def measure(self, node: yaml.Node, level: int) -> int:
        """Size with aliases written out, found without writing them out."""
        if level > MAX_LEVELS:
            raise _too_deep(self.place(node))
        if isinstance(node, yaml.ScalarNode):
            if re.search("[\0\ud800-\udfff]", node.value):
                raise _refusal(self.place(node), f"{node.value!a:.40} holds an invalid character.")
            return len(node.value) + 1
        if (id(node), level) not in self.sizes:
            is_list = isinstance(node, yaml.SequenceNode)
            parts = node.value if is_list else [part for pair in node.value for part in pair]
            size = 1 + sum(self.measure(part, level + 1) for part in parts)
            if size > MAX_BYTES:
                raise _refusal(self.place(node), "aliases expand past the limit of 1 MB.")
            self.sizes[id(node), level] = size
        return self.sizes[id(node), level]

    def build(self, node: yaml.Node, address: Trail) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return self.scalar(node)
        is_list = isinstance(node, yaml.SequenceNode)
        entries: list[tuple[str | int, yaml.Node, yaml.Node]]
        if is_list:
            entries = [(index, part, part) for index, part in enumerate(node.value)]
        else:
            entries = [(key.value, key, part) for key, part in self.pairs(node)]
        built = {}
        for key, marked, part in entries:
            self.lines[*address, key] = marked.start_mark.line + 1
            built[key] = self.build(part, (*address, key))
        return list(built.values()) if is_list else built

    def pairs(self, node: yaml.Node) -> Iterator[tuple[yaml.Node, yaml.Node]]:
        """A mapping's pairs, those merged in with << first so that its own override them."""
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, part in node.value:
            if key.tag == _TAG + "merge":
                for merged in reversed(part.value) if part.id == "sequence" else [part]:
                    if merged.id != "mapping":
                        raise _refusal(self.place(key), '"<<" takes keys with values.')
                    yield from self.pairs(merged)
            elif not isinstance(key, yaml.ScalarNode):
                raise _refusal(self.place(key), "a key must be plain text.")
            elif key.value in own:
                first = self.place(own[key.value][0]).line
                text = f'duplicate key "{key.value}", first used on line {first}.'
                self.problems.append(Problem(self.place(key), text, "Remove or rename one."))
            else:
                own[key.value] = key, part
        yield from own.values()

    def scalar(self, node: yaml.Node) -> Any:
        tag = str(node.tag)
        if tag in _TEXT_TAGS:
            return node.value
        if tag not in _NUMBER_TAGS:
            raise _refusal(self.place(node), f"the tag {tag} is not allowed.", "Remove it.")
        try:
            if len(node.value) > 400:
                raise ValueError
            return self.parser.constructor.construct_object(node)
        except (ValueError, LookupError):
            raise _refusal(self.place(node), f"{node.value!r:.40} cannot be read.") from None
