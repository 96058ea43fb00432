"""Passing on what an observer is told."""

from collections.abc import Callable, Sequence
from operator import methodcaller

from flowseg.graph.engine.observing import Observer, Record

Event = Callable[[Observer], None]
"""One of an observer's calls, which can be kept, or sent from another process."""


class Relay(Observer):
    def __init__(self, send: Callable[[Event], None]) -> None:
        self.send = send

    def planned(self, subject: str, nodes: Sequence[str]) -> None:
        self.send(methodcaller("planned", subject, nodes))

    def started(self, node: str) -> None:
        self.send(methodcaller("started", node))

    def noted(self, node: str, text: str) -> None:
        self.send(methodcaller("noted", node, text))

    def finished(self, node: str, record: Record) -> None:
        self.send(methodcaller("finished", node, record))

    def failed(self, node: str, record: Record) -> None:
        self.send(methodcaller("failed", node, record))
