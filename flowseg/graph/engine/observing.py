"""What a run tells as it goes."""

import logging
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal


@dataclass
class Record:
    """What became of one node in a run."""

    status: Literal["computed", "cached", "failed"]
    seconds: float = 0.0
    """Spent computing it in this run."""
    cost: float = 0.0
    """Its seconds whenever it was computed, less those spent compiling and loading kernels."""
    reason: str = ""
    """Why it ran, or how it failed."""
    notes: tuple[str, ...] = ()
    """What it had to tell the user, whenever it was computed."""


class Observer:
    """Subclass this, and override what you want to hear of. Calls come from the run's thread."""

    def planned(self, subject: str, nodes: Sequence[str]) -> None:
        """A run begins, on the input that `subject` names."""

    def started(self, node: str) -> None:
        """It is about to be computed. A cached node finishes without starting."""

    def noted(self, node: str, text: str) -> None:
        """It has something to tell the user, or had when it was cached."""

    def finished(self, node: str, record: Record) -> None:
        """A cached node that has to be rebuilt after all starts, and finishes again."""

    def failed(self, node: str, record: Record) -> None:
        """`record.reason` is the error's message."""


listener: ContextVar[Callable[[str], None]] = ContextVar(
    "listener", default=logging.getLogger("flowseg").warning
)
"""Of the notes of the node that is running."""


def note(text: str) -> None:
    """From within a node, tell the user something. It is cached with the result, and told again."""
    listener.get()(str(text))
