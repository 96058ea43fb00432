"""Adam's steps (Kingma and Ba, 2015) on a network's cross-entropy."""

import math
from typing import Any, NamedTuple

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Integers, f32
from flowseg.base.jit import inline, kernel
from flowseg.kernels.networks import BLOCK, forward, weigh
from flowseg.kernels.products import row_dots

_MOMENTUM, _SMOOTHING = 0.9, 0.99


class Layer(NamedTuple):
    weights: Floats
    velocity: Floats
    power: Floats

    @classmethod
    def at_random(cls, outputs: int, inputs: int, random: np.random.Generator) -> "Layer":
        weights = np.zeros((outputs, inputs + 1), np.float32)
        weights[:, :-1] = random.normal(0, inputs**-0.5, (outputs, inputs))
        return cls(weights, np.zeros_like(weights), np.zeros_like(weights))


def rates_for(steps: int, first: float = 0.01) -> Doubles:
    """Falling to 0, and corrected for the averages' start from 0."""
    done = np.arange(1, steps + 1)
    correction = np.sqrt(1 - _SMOOTHING**done) / (1 - _MOMENTUM**done)
    return np.asarray(first * (1 - (done - 1) / steps) * correction)


@kernel
def descend(
    hidden: Layer, output: Layer, points: Floats, answers: Integers, rates: Doubles, decay: float
) -> None:
    """One step for each rate, on the next BLOCK of the points, which are rows."""
    size, count = len(hidden.weights), len(output.weights)
    # The last rows stay 1, for the biases.
    inputs, units = np.ones((points.shape[1] + 1, BLOCK), f32), np.ones((size + 1, BLOCK), f32)
    errors, blames = np.empty((count, BLOCK), f32), np.empty((size, BLOCK), f32)
    backwards = np.zeros((size, count + 1), f32)
    hidden_slopes, output_slopes = np.empty_like(hidden.weights), np.empty_like(output.weights)
    for step in range(len(rates)):
        for x in range(BLOCK):
            for channel in range(points.shape[1]):
                inputs[channel, x] = points[step * BLOCK + x, channel]
        forward(hidden.weights, output.weights, inputs[:-1], units[:-1], errors)
        _scores_to_errors(errors, answers[step * BLOCK :])
        for unit in range(size):
            for index in range(count):
                backwards[unit, index] = output.weights[index, unit]
        weigh(backwards, errors, blames)
        for unit in range(size):
            for x in range(BLOCK):
                blames[unit, x] *= units[unit, x] > 0
        row_dots(errors, units, output_slopes, 0, len(units))
        row_dots(blames, inputs, hidden_slopes, 0, len(inputs))
        _move(hidden, hidden_slopes, f32(rates[step]), f32(decay))
        _move(output, output_slopes, f32(rates[step]), f32(decay))


@inline
def _scores_to_errors(scores: Floats, answers: Integers) -> None:
    """The slopes of the mean cross-entropy: each probability, less 1 for the right class."""
    for x in range(BLOCK):
        highest, total = scores[0, x], f32(0)
        for index in range(len(scores)):
            highest = max(highest, scores[index, x])
        for index in range(len(scores)):
            scores[index, x] = math.exp(max(scores[index, x] - highest, f32(-20)))
            total += scores[index, x]
        for index in range(len(scores)):
            scores[index, x] = (scores[index, x] / total - f32(index == answers[x])) / f32(BLOCK)


@inline
def _move(layer: Layer, slopes: Floats, rate: Any, decay: Any) -> None:
    weights, velocity, power = layer
    bias, tiny = weights.shape[1] - 1, f32(1e-12)  # subnormal numbers would be slow
    for row in range(len(weights)):
        for i in range(bias + 1):
            slope = slopes[row, i] + decay * f32(i < bias) * weights[row, i] + tiny
            velocity[row, i] += f32(1 - _MOMENTUM) * (slope - velocity[row, i])
            power[row, i] += f32(1 - _SMOOTHING) * (slope * slope + tiny * tiny - power[row, i])
            weights[row, i] -= rate * velocity[row, i] / (math.sqrt(power[row, i]) + f32(1e-8))
