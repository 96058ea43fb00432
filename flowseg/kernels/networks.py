"""The layers of a small network. Points are columns, and each row of weights ends in a bias."""

import numpy as np

from flowseg.base.arrays import Floats, Ids, f32, u64
from flowseg.base.jit import inline, kernel

BLOCK = 128
"""The points that are worked on at a time, which stay in the processor's first cache."""


@inline
def weigh(weights: Floats, inputs: Floats, out: Floats) -> None:
    """`weights @ [inputs, 1]` for a block. Four inputs meet two outputs, to save loads."""
    last, final = len(inputs) - 1, len(out) - 1
    for row in range(final + 1):
        for x in range(BLOCK):
            out[row, x] = weights[row, last + 1]
    for i in range(0, last + 1, 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = inputs[i], inputs[j], inputs[k], inputs[m]
        has_b, has_c, has_d = f32(j > i), f32(k > j), f32(m > k)
        for row in range(0, final, 2):
            by, sums, also_by, also = weights[row], out[row], weights[row + 1], out[row + 1]
            p, q, r, s = by[i], by[j] * has_b, by[k] * has_c, by[m] * has_d
            t, u, v, w = also_by[i], also_by[j] * has_b, also_by[k] * has_c, also_by[m] * has_d
            for x in range(BLOCK):
                one, two, three, four = a[x], b[x], c[x], d[x]
                sums[x] = sums[x] + p * one + q * two + r * three + s * four
                also[x] = also[x] + t * one + u * two + v * three + w * four
        if final % 2 == 0:
            by, sums = weights[final], out[final]
            p, q, r, s = by[i], by[j] * has_b, by[k] * has_c, by[m] * has_d
            for x in range(BLOCK):
                sums[x] = sums[x] + p * a[x] + q * b[x] + r * c[x] + s * d[x]


@kernel
def forward(hidden: Floats, output: Floats, inputs: Floats, units: Floats, scores: Floats) -> None:
    """Fill `units` and `scores` for a block of inputs."""
    weigh(hidden, inputs, units)
    for unit in range(len(units)):
        for x in range(BLOCK):
            units[unit, x] = max(units[unit, x], f32(0))
    weigh(output, units, scores)


@kernel
def score_points(hidden: Floats, output: Floats, planar: Floats, out: Floats) -> None:
    inputs = np.zeros((len(planar), BLOCK), f32)
    units, scores = np.empty((len(hidden), BLOCK), f32), np.empty((len(output), BLOCK), f32)
    for first in range(0, planar.shape[1], BLOCK):
        size = u64(min(BLOCK, planar.shape[1] - first))
        for channel in range(len(inputs)):
            for x in range(size):
                inputs[channel, x] = planar[channel, u64(first) + x]
        forward(hidden, output, inputs, units, scores)
        for index in range(len(scores)):
            for x in range(size):
                out[index, u64(first) + x] = scores[index, x]


@kernel
def choose_labels(scores: Floats, labels: Ids, out: Ids) -> None:
    """The first row of the scores is overwritten with the highest."""
    best = scores[0]
    out[:] = labels[0]
    for index in range(1, len(labels)):
        own, label = scores[index], labels[index]
        for x in range(out.size):
            out[x] = label if own[x] > best[x] else out[x]
            best[x] = max(own[x], best[x])
