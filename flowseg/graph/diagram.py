"""A plan as a diagram."""

from collections.abc import Callable, Collection, Iterator
from html import escape
from typing import NamedTuple

from flowseg.graph.plan import Plan
from flowseg.graph.spec import owner


class _Edge(NamedTuple):
    start: int
    end: int
    type: str


def _boxes(plan: Plan) -> list[tuple[str, str]]:
    """The name and kind of each input, node and output."""
    return [
        *((name, "input") for name in plan.inputs),
        *((name, task.node.name) for name, task in plan.tasks.items()),
        *((name, "output") for name in plan.wanted),
    ]


def _edges(plan: Plan) -> Iterator[_Edge]:
    places = {name: index for index, name in enumerate([*plan.inputs, *plan.tasks])}
    types = dict(plan.inputs)
    for task in plan.tasks.values():
        types |= task.gives
    wires = [
        (source, places[name])
        for name, task in plan.tasks.items()
        for source in task.wires.values()
    ]
    wires += zip(plan.wanted.values(), range(len(places), len(places) + len(plan.wanted)))
    return (_Edge(places[owner(source)], end, types[source].__name__) for source, end in wires)


def mermaid(plan: Plan) -> str:
    lines = ["flowchart TD"]
    for index, (name, kind) in enumerate(_boxes(plan)):
        is_end = kind in ("input", "output")
        lines.append(f'  n{index}(["{name}"])' if is_end else f'  n{index}["{name}: {kind}"]')
    lines += [f"  n{edge.start} -->|{edge.type}| n{edge.end}" for edge in _edges(plan)]
    return "\n".join(lines) + "\n"


def dot(plan: Plan) -> str:
    lines = ["digraph pipeline {"]
    for index, (name, kind) in enumerate(_boxes(plan)):
        shape = "ellipse" if kind in ("input", "output") else "box"
        lines.append(f'  n{index} [label="{name}\\n{kind}", shape={shape}];')
    lines += [f'  n{edge.start} -> n{edge.end} [label="{edge.type}"];' for edge in _edges(plan)]
    return "\n".join([*lines, "}"]) + "\n"


def svg(plan: Plan, marked: Collection[str] = ()) -> str:
    """One box a row, in running order. Edges that pass other rows arc out to the right."""
    boxes, edges = _boxes(plan), list(_edges(plan))
    width = 24 + 8 * max((len(name + kind) + 2 for name, kind in boxes), default=0)
    parts = []
    for start, end, kind in edges:
        top, bottom, bulge = 46 * start, 46 * end, min(20 * (end - start), 200)
        if end == start + 1:
            path = f"M{width // 2},{top + 28} V{bottom + 2}"
            at = f'x="{width // 2 + 8}" y="{top + 41}"'
            parts.append(f'<text {at} font-size="11">{escape(kind)}</text>')
        else:
            path = f"M{width},{top + 19} c{bulge},0 {bulge},{bottom - top - 8} 0,{bottom - top - 8}"
        parts.append(f'<path d="{path}" fill="none" stroke="#78838e" marker-end="url(#tip)"/>')
    for index, (name, kind) in enumerate(boxes):
        is_end = kind in ("input", "output")
        is_marked = name in marked and not is_end
        fill = "#ffd98a" if is_marked else "#fff" if is_end else "#e8eef4"
        parts.append(
            f'<g class="{"marked" if is_marked else "plain"}"><rect x="1" y="{46 * index + 2}" '
            f'width="{width - 1}" height="26" rx="{13 if is_end else 3}" fill="{fill}" '
            f'stroke="#78838e"/><text x="12" y="{46 * index + 20}"><tspan font-weight="bold">'
            f"{escape(name)}</tspan> {escape(kind)}</text></g>"
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width + 160}" height="{46 * len(boxes)}" '
        'font-family="sans-serif" font-size="13" fill="#1c2126" style="background:#fff">'
        '<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" '
        f'orient="auto"><path d="M0,0 8,4 0,8" fill="#78838e"/></marker>{"".join(parts)}</svg>\n'
    )


FORMATS: dict[str, Callable[[Plan], str]] = {"mermaid": mermaid, "dot": dot, "svg": svg}
