"""Wiring ports by their types, as swaps, reports and scores do."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from flowseg.graph.node import Port
from flowseg.graph.value import Value

Chooser = Callable[[str, list[str]], str | None]
"""Takes a port and the sources that fit it, and gives the one to use, if it can tell."""


class Wiring(NamedTuple):
    wires: dict[str, str]
    open: dict[str, list[str]]
    """The required ports that got no source, each with those that fit."""


def first_fit(port: str, fitting: list[str]) -> str | None:
    return fitting[0] if fitting else None


def wire_by_type(
    ports: Mapping[str, Port], offers: Mapping[str, type[Value]], choose: Chooser = first_fit
) -> Wiring:
    """`offers` are the sources to choose from, with their types."""
    wiring = Wiring({}, {})
    for name, port in ports.items():
        fitting = [source for source, kind in offers.items() if issubclass(kind, port.type)]
        if chosen := choose(name, fitting):
            wiring.wires[name] = chosen
        elif not port.optional:
            wiring.open[name] = fitting
    return wiring
