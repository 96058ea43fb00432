"""Everything that flowseg raises on purpose. Each message is fit to show without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple


class FlowsegError(Exception):
    """The base of the errors below."""


class UsageError(FlowsegError):
    """A command, a call or a node's declaration is wrong."""


class InputError(FlowsegError, ValueError):
    """A file, an array or a value cannot be used."""


class BandsError(InputError):
    """What was given as a picture may be a set of bands."""


USE_BANDS = "If they are bands, use the pipeline bands."


class LawError(InputError):
    """A value breaks a law of its type."""


class NodeError(FlowsegError):
    """A node raised, or returned something other than it declared."""


class CancelledError(FlowsegError):
    """A run was cancelled. What it had finished stays in the cache."""


class Place(NamedTuple):
    """A line of a file, or (with no line) an option or a call."""

    origin: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.origin}:{self.line}" if self.line else self.origin


class Problem(NamedTuple):
    """One mistake: where it is, what it is, and how to mend it."""

    place: Place
    text: str
    mend: str = ""
    node: str = ""
    """The name of the node that it is at, if it is at one."""

    def __str__(self) -> str:
        return f"{self.place}: {self.text}" + (f"\n  {self.mend}" if self.mend else "")


class PipelineError(UsageError):
    """All the mistakes found in a pipeline or a study."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.place)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def nearest(wrong: str, known: Iterable[str]) -> str | None:
    """A mend for a misspelt name, if a known one is like it."""
    # Bounded, so that thousands of mistakes in a huge file are still reported promptly.
    found = get_close_matches(wrong[:80].lower(), list(known)[:200], n=1)
    return f'Did you mean "{found[0]}"?' if found else None


def suggest(wrong: str, known: Iterable[str]) -> str:
    """The nearest known name, or else the choice."""
    names = list(known)
    if not names:
        return "There are none to choose from."
    more = " and others" if len(names) > 12 else ""
    return nearest(wrong, names) or f"Choose from {', '.join(names[:12])}{more}."
