from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles, Floats
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.networks import BLOCK
from flowseg.nodes.taught.descent import Layer, descend, rates_for
from flowseg.nodes.taught.exercises import Classes, Exercises
from flowseg.toolkit.shared_settings import RandomSeed
from flowseg.values import Lessons, Network

_LEAST_SHARE = 0.01
"""However rare a class is, it is trained on as if it had this share."""
_STEPS_AT_ONCE = 100
_FEW_ROWS = 3000
"""About one whole picture's."""
_EDGE = 6
"""A pixel on an edge is this many resolutions from its first blur."""
_EXTRA_WEIGHT = 0.3
"""For strokes, of channels such as texture: they count only where colour does not do."""


@node
def train_network(
    lessons: Lessons,
    *,
    units: Annotated[
        int, Field(ge=1, le=1024, description="How many hidden units."), Useful(4, 128, log=True)
    ] = 48,
    steps: Annotated[
        int | None,
        Field(ge=1, le=10**6, description="Of 128 pixels each, or more for more examples."),
        Useful(100, 10_000, log=True),
    ] = None,
    decay: Annotated[
        float,
        Field(ge=0, le=1, description="The pull towards a simple rule."),
        Useful(1e-4, 0.02, log=True),
    ] = 0.003,
    near_edges: Annotated[
        float,
        Field(ge=0, le=1, description="The share of pixels to make up near edges."),
        Useful(0, 0.9),
    ] = 0.6,
    light: Annotated[
        float,
        Field(ge=0, le=10, description="Vary the light by this share of the nearest classes' gap."),
        Useful(0, 0.6),
    ] = 0.18,
    seed: RandomSeed = 0,
) -> Network:
    """Train a small network, on whole label pictures or on strokes.

    Whole pictures tell each class's area, and the network is set to give those areas. Strokes do
    not, so a first network estimates them from the unlabelled pixels. `decay`, `near_edges` and
    `light` are for strokes, and fade as whole pictures are added.
    """
    unlabelled = lessons.ids == 0
    unknown = lessons.counts[unlabelled].sum() / max(lessons.counts.sum(), 1)
    # Many whole pictures show every edge and every light. A few, or strokes, need help.
    need = max(unknown, min(_FEW_ROWS / max(len(lessons), 1), 0.5))
    exercises = Exercises(lessons, need, near_edges, light, seed)
    classes = exercises.classes
    steps = steps or int(np.clip(len(classes.points) / 15, 200 * len(classes.labels), 12_000))
    decay *= max(need, 0.03)
    totals = classes.totals
    if unlabelled.any():
        first = _trained(lessons, exercises, np.ones(len(totals)), units, steps // 3 + 1, decay)
        guesses = first.scores(lessons.points[unlabelled].T).argmax(axis=0)
        totals = totals + np.bincount(guesses, lessons.counts[unlabelled], len(totals))
    shares = np.maximum(totals / totals.sum(), _LEAST_SHARE)
    network = _trained(lessons, exercises, shares, units, steps, decay)
    return _with_true_areas(network, classes, lessons) if unknown < 0.5 else network


def _trained(
    lessons: Lessons, exercises: Exercises, shares: Doubles, units: int, steps: int, decay: float
) -> Network:
    centre, scales = _standards(lessons, exercises.drawn(4096, shares)[0], exercises)
    hidden = Layer.at_random(units, len(lessons.channels), exercises.random)
    output = Layer.at_random(len(shares), units, exercises.random)
    for rates in np.array_split(rates_for(steps), -(-steps // _STEPS_AT_ONCE)):
        points, answers = exercises.drawn(BLOCK * len(rates), shares)
        inputs = (_contrasts(lessons, points) - centre) * scales
        descend(hidden, output, inputs, answers, rates, decay)
    # The weights take over the contrasts and the standards, so that they apply to plain features.
    scaled = hidden.weights[:, :-1] * scales.astype(np.float64)
    mixing = _contrasts(lessons, np.eye(len(scales), dtype=np.float32))
    weights = np.einsum("uk,ck->uc", scaled, mixing)
    biases = hidden.weights[:, -1] - (scaled * centre).sum(axis=1)
    labels = exercises.classes.labels
    return Network(np.column_stack([weights, biases]), output.weights, lessons.channels, labels)


def _contrasts(lessons: Lessons, points: Floats) -> Floats:
    """Each blur less the next finer one. These vary far more independently than the blurs do."""
    finer = np.array(lessons.finer)
    return np.asarray(points - points[:, finer] * (finer >= 0), order="C")


def _standards(lessons: Lessons, points: Floats, exercises: Exercises) -> tuple[Floats, Floats]:
    """The centre and the factors that make the contrasts about 1 in size."""
    contrasts = _contrasts(lessons, points)
    spreads = np.maximum(contrasts.std(axis=0), exercises.steps)
    weights = np.where(exercises.is_lit, 1, 1 - (1 - _EXTRA_WEIGHT) * exercises.need)
    weights[np.isin(lessons.channels, lessons.of_edges)] = 1 - exercises.need
    return contrasts.mean(axis=0), (weights / spreads).astype(np.float32)


def _with_true_areas(network: Network, classes: Classes, lessons: Lessons) -> Network:
    """Shift the classes' biases until each wins as many of the examples' pixels as it has."""
    scores, totals = network.scores(classes.points.T).T.copy(), classes.totals
    # Pixels on edges are settled afterwards, so their mistakes are not to be made up for.
    is_first_blur = [finer >= 0 and lessons.spacings[finer] == 1 for finer in lessons.finer]
    steps = (_contrasts(lessons, classes.points) / lessons.resolution)[:, is_first_blur]
    is_on_edge = np.linalg.norm(steps, axis=1) > _EDGE
    scores[is_on_edge, classes.answers[is_on_edge]] = np.inf
    shifts = np.zeros(len(totals), np.float32)
    for _ in range(40):
        won = np.bincount((scores + shifts).argmax(axis=1), classes.counts, len(totals))
        shifts += np.clip(0.8 * np.log((totals + 1) / (won + 1)), -0.5, 0.5)
    output = network.output.copy()
    output[:, -1] += shifts
    return network.replace(output=output)
