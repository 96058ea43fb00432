"""Changing what a YAML file holds by cutting its text, so that all else stays as it was typed.

ruamel.yaml's round trip would close up aligned columns, and lose the comment after a deleted key.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ruamel import yaml

from flowseg.graph.language.document import parse_document
from flowseg.graph.language.serialising import in_one_line

_LINE_END = re.compile(r"\r\n|\n|\r|\Z")


@dataclass
class _Span:
    """Where a value is in the text."""

    start: int
    stop: int
    column: int
    is_block: bool = False
    is_mapping: bool = False
    text: str | None = None
    """A scalar's."""
    anchor: str | None = None
    alias: str | None = None
    parts: list["_Span"] = field(default_factory=list)
    """A list's items, or a mapping's keys and values by turns."""

    def pairs(self) -> dict[str | None, tuple["_Span", "_Span"]]:
        return {key.text: (key, value) for key, value in zip(self.parts[::2], self.parts[1::2])}

    def within(self) -> Iterator["_Span"]:
        yield self
        for part in self.parts:
            yield from part.within()


class _Cut(NamedTuple):
    start: int
    stop: int
    new: str


def encoding_of(content: bytes) -> str:
    """A byte order mark stays in the text."""
    return str(yaml.reader.Reader(content).encoding)


def rewritten(text: str, data: dict[str, Any]) -> str:
    """The file with this data. New keys go last, and no comment is lost."""
    # One cut at a time, since a change under an anchor changes its aliases too.
    while not _is_same(present := parse_document(text.encode(), "new text", Path(), []).data, data):
        root = _spans(text)
        cut = _next_cut(text, None, root, present, data)
        text = _applied(text, root, _alias_written_out(root, present, cut) or cut)
    return text


def _is_same(one: Any, other: Any) -> bool:
    """NaN is the same as itself here, or writing one would never end."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_same, one, other))
    return bool(one == other or (one != one and other != other))


def _spans(text: str) -> _Span:
    open_spans = [_Span(0, 0, 0)]
    for event in yaml.YAML(typ="safe", pure=True).parse(text):
        span = _Span(event.start_mark.index, event.end_mark.index, event.start_mark.column)
        if isinstance(event, yaml.CollectionEndEvent):
            closed = open_spans.pop()
            closed.stop = closed.parts[-1].stop if closed.is_block else span.stop
        elif isinstance(event, yaml.AliasEvent):
            span.alias = event.anchor
            open_spans[-1].parts.append(span)
        elif isinstance(event, yaml.ScalarEvent):
            span.text, span.anchor = event.value, event.anchor
            span.stop = span.start + len(text[span.start : span.stop].rstrip("\r\n "))
            if span.start == span.stop and open_spans[-1].parts:  # it is marked at the next token
                span.start = span.stop = _after_colon(text, open_spans[-1].parts[-1].stop)
            open_spans[-1].parts.append(span)
        elif isinstance(event, yaml.CollectionStartEvent):
            span.is_block, span.anchor = not event.flow_style, event.anchor
            span.is_mapping = isinstance(event, yaml.MappingStartEvent)
            open_spans[-1].parts.append(span)
            open_spans.append(span)
    return open_spans[0].parts[0]


def _after_colon(text: str, position: int) -> int:
    colon = re.compile(r" *:").match(text, position)
    return colon.end() if colon else position


def _next_cut(text: str, key: _Span | None, span: _Span, old: Any, new: Any) -> _Cut:
    """One step from `old`, which is what `span` holds, towards `new`."""
    if not (span.is_mapping and span.parts and isinstance(new, dict) and new):
        return _replacement(key, span, new)
    pairs = span.pairs()
    for name, wanted in new.items():
        if name in old and _is_same(old[name], wanted):
            continue
        if name in pairs:
            return _next_cut(text, *pairs[name], old[name], wanted)
        return _addition(text, span, name, wanted, is_root=key is None)
    unwanted = next(name for name in old if name not in new)
    if unwanted in pairs:
        return _deletion(text, span, *pairs[unwanted])
    return _replacement(key, span, new)  # it came by a merge


def _replacement(key: _Span | None, span: _Span, value: Any) -> _Cut:
    if key and (span.is_block or span.start == span.stop):
        return _Cut(key.stop, span.stop, f": {in_one_line(value)}")
    return _Cut(span.start, span.stop, in_one_line(value))


def _addition(text: str, mapping: _Span, name: str, value: Any, is_root: bool) -> _Cut:
    last = mapping.parts[-1].stop
    if not mapping.is_block:
        return _Cut(last, last, f", {_entry(name, value)}")
    lines = [_entry(name, value)]
    if is_root and isinstance(value, dict) and value:
        lines = [f"{name}:", *(f"  {_entry(*pair)}" for pair in value.items())]
    before = _newline(text) + " " * mapping.parts[0].column
    end = _line_end(text, last).start()
    return _Cut(end, end, "".join(before + line for line in lines))


def _entry(name: str, value: Any) -> str:
    return f"{in_one_line(name)}: {in_one_line(value)}"


def _deletion(text: str, mapping: _Span, key: _Span, value: _Span) -> _Cut:
    if mapping.is_block:
        return _Cut(key.start - key.column, _line_end(text, value.stop).end(), "")
    place = mapping.parts.index(key)
    if value is mapping.parts[-1]:
        return _Cut(mapping.parts[place - 1].stop, value.stop, "")
    return _Cut(key.start, mapping.parts[place + 2].start, "")


def _alias_written_out(root: _Span, data: Any, cut: _Cut) -> _Cut | None:
    """What must come first, if a cut would take away an anchor that is still in use."""
    lost = {s.anchor for s in root.within() if s.anchor and cut.start <= s.start < cut.stop}

    def is_in_need(span: _Span) -> bool:
        return any(each.alias in lost and each.start >= cut.stop for each in span.within())

    if not is_in_need(root):
        return None
    key, span = None, root
    while span.is_mapping:
        name, pair = next(
            (name, pair) for name, pair in span.pairs().items() if is_in_need(pair[1])
        )
        if name not in data:  # a merge
            break
        (key, span), data = pair, data[name]
    return _replacement(key, span, data)


def _applied(text: str, root: _Span, cut: _Cut) -> str:
    """Comments within the cut move to lines of their own above it."""
    letters = list(text[: cut.stop])
    for span in root.within():
        if span.text is not None and cut.start <= span.start < cut.stop:
            letters[span.start : span.stop] = " " * (span.stop - span.start)
    comments = re.findall(r"#[^\r\n]*", "".join(letters[cut.start :]))
    head = re.search(r"[^\r\n\ufeff]*\Z", text[: cut.start])
    assert head
    line = text[head.start() :]
    indent = " " * (len(line) - len(line.lstrip(" ")))
    moved = "".join(indent + comment + _newline(text) for comment in comments)
    return text[: head.start()] + moved + head[0] + cut.new + text[cut.stop :]


def _line_end(text: str, position: int) -> re.Match[str]:
    found = _LINE_END.search(text, position)
    assert found
    return found


def _newline(text: str) -> str:
    return _line_end(text, 0)[0] or "\n"
