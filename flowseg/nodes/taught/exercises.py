"""What a network trains on: the examples, and what strokes leave out.

Strokes lie well inside their classes, and in the light of a few pictures. So some exercises are
made up of two examples, as a pixel of the one would look near the other, and the light is varied.
"""

from typing import NamedTuple

import numpy as np
import scipy

from flowseg.base.arrays import Doubles, Floats, Integers
from flowseg.errors import InputError
from flowseg.values import Lessons

_SHARPNESS = 0.7
"""The blur of an edge in a photograph, in pixels."""
_NEAREST, _FURTHEST = 1, 24
"""A made-up pixel's distance from its edge."""
_WIDEST = 4
"""Half the width of its own patch, in those distances."""


class Classes(NamedTuple):
    """The labelled rows of some Lessons."""

    labels: tuple[int, ...]
    points: Floats
    answers: Integers
    """The place of each row's class among the labels."""
    counts: Doubles

    @classmethod
    def of(cls, lessons: Lessons) -> "Classes":
        labels, rows = lessons.labels, lessons.ids > 0
        if not labels:
            raise InputError("there are no examples: every pixel is 0, transparent or masked.")
        answers = np.searchsorted(labels, lessons.ids[rows])
        return cls(labels, lessons.points[rows], answers, lessons.counts[rows])

    @property
    def totals(self) -> Doubles:
        return np.asarray(np.bincount(self.answers, self.counts), np.float64)

    @property
    def means(self) -> Doubles:
        rows = (self.points[self.answers == index] for index in range(len(self.labels)))
        return np.array([each.mean(axis=0, dtype=np.float64) for each in rows])


class Exercises:
    def __init__(
        self, lessons: Lessons, need: float, near_edges: float, light: float, seed: int
    ) -> None:
        """`need`, of 0..1, is how much of `near_edges` and `light` applies."""
        self.classes, self.random = Classes.of(lessons), np.random.default_rng(seed)
        self.need, self.near_edges = need, need * near_edges
        spacings, self.scale_of = np.unique(lessons.spacings, return_inverse=True)
        self.is_sharp = spacings == 1
        self.blurs = np.hypot(np.where(self.is_sharp, 0, spacings), _SHARPNESS).astype(np.float32)
        self.root_of = _roots(lessons)
        self.is_lit = np.array(lessons.spacings)[self.root_of] == 1
        self.steps = np.array(lessons.resolution, np.float32)
        self.shifts = need * light * self._least_gap() * self.steps * self.is_lit
        # A whole label picture counts for more than a stroke, but does not drown it.
        chances = self.classes.counts ** (0.5 if (lessons.ids == 0).any() else 1)
        answers = self.classes.answers
        self.order = np.argsort(answers, kind="stable")
        self.cumulative = np.cumsum((chances / np.bincount(answers, chances)[answers])[self.order])

    def _least_gap(self) -> float:
        """Between two classes' own colours, in resolutions. Light must not blur them into one."""
        is_own = self.is_lit & (self.root_of == np.arange(len(self.root_of)))
        gaps = scipy.spatial.distance.pdist((self.classes.means / self.steps)[:, is_own])
        return float(gaps.min()) if gaps.size else 0

    def drawn(self, count: int, shares: Doubles) -> tuple[Floats, Integers]:
        """Points and their answers. Rare classes get more than their `shares`."""
        made = int(count * self.near_edges)
        beside = np.sqrt(shares)
        plain = self._rows(count - made, shares ** (0.5 + 0.4 * self.near_edges))
        rows = np.append(self._rows(made, beside), plain)
        points, others = self.classes.points[rows], self.classes.points[self._rows(made, beside)]
        points[:made] += self._shares_beyond_edges(made) * (others - points[:made])
        if self.shifts.any():
            points += self._changes_of_light(count)
        order = self.random.permutation(count)
        return points[order], self.classes.answers[rows[order]]

    def _rows(self, count: int, shares: Doubles) -> Integers:
        """Each class spans 1 of the cumulative chances."""
        classes = self.random.choice(len(shares), count, p=shares / shares.sum())
        places = np.searchsorted(self.cumulative, classes + self.random.random(count))
        return self.order[np.minimum(places, len(self.order) - 1)]

    def _changes_of_light(self, count: int) -> Floats:
        """The same for a channel and its blurs. Many are slight, which keeps borders in place."""
        lit, places = np.unique(self.root_of * self.is_lit, return_inverse=True)
        changes = self.random.standard_normal((count, len(lit)), np.float32)
        changes *= 2 * self.random.random((count, 1), np.float32)
        return np.asarray(self.shifts * changes[:, places])

    def _shares_beyond_edges(self, count: int) -> Floats:
        """How much of each channel comes from outside a band, for a pixel inside it."""
        first, second = self.random.random((2, count, 1), np.float32)
        near = _NEAREST * np.float32(_FURTHEST / _NEAREST) ** first
        far = near * (2 * np.float32(_WIDEST) ** second - 1)
        beyond = scipy.special.ndtr(-near / self.blurs)
        beyond += scipy.special.ndtr(-far / self.blurs) * ~self.is_sharp
        return np.asarray(beyond[:, self.scale_of])


def _roots(lessons: Lessons) -> Integers:
    """For each channel, the one of which it is a blur, or a blur of a blur; or else itself."""
    found: list[int] = []
    for place, finer in enumerate(lessons.finer):
        found.append(place if finer < 0 else found[finer])
    return np.array(found)
