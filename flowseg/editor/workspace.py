"""What the user has made, with its history, and what they are looking at."""

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

from flowseg.draft import Draft
from flowseg.values import Stroke

_MOST_UNDONE = 500


class TaughtClass(NamedTuple):
    label: int
    name: str
    colour: str


class Painted(NamedTuple):
    picture: int
    shape: tuple[int, int]
    stroke: Stroke


@dataclass(frozen=True)
class Work:
    """All that can be undone."""

    draft: Draft
    sound: Draft
    """The last draft without problems, which is the one that runs."""
    classes: tuple[TaughtClass, ...] = ()
    strokes: tuple[Painted, ...] = ()

    def with_draft(self, draft: Draft) -> "Work":
        return replace(self, draft=draft, sound=self.sound if draft.problems else draft)


class View(NamedTuple):
    """One node's output."""

    work: Work
    node: str | None
    """None for the pipeline's result."""


class Workspace:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.undone: list[Work] = []
        self.earlier: deque[Work] = deque(maxlen=_MOST_UNDONE)
        self._gesture: int | None = None
        self.picture = 0
        self._selected: str | None = None
        self.holds_result = False
        """Whether the result stays in view, whatever is selected."""
        self.pinned: View | None = None

    @property
    def selected(self) -> str | None:
        spec = self.work.draft.spec
        is_there = self._selected in spec.steps or self._selected in spec.inputs
        return self._selected if is_there else None

    @selected.setter
    def selected(self, name: str | None) -> None:
        self._selected = name

    @property
    def view(self) -> View:
        work = self.work.with_draft(self.work.sound)
        can_run = self.selected in work.sound.spec.steps or self.selected in work.sound.spec.inputs
        return View(work, self.selected if can_run and not self.holds_result else None)

    def change(self, work: Work, gesture: int | None = None) -> None:
        """The changes of one gesture, such as a drag, are undone together."""
        if work == self.work:
            return
        if gesture is None or gesture != self._gesture:
            self.earlier.append(self.work)
        elif work == self.earlier[-1]:  # it is back where it began
            work, gesture = self.earlier.pop(), None
        self.work, self._gesture, self.undone = work, gesture, []

    def undo(self) -> None:
        if self.earlier:
            self.undone.append(self.work)
            self.work, self._gesture = self.earlier.pop(), None

    def redo(self) -> None:
        if self.undone:
            self.earlier.append(self.work)
            self.work, self._gesture = self.undone.pop(), None
