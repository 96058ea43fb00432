"""Plots, as PNG bytes."""

import io
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, PowerNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from flowseg.base.arrays import Doubles, Mask

Grid = tuple[Sequence[str], Sequence[Doubles], Doubles]


def density(
    planes: Sequence[Grid], channels: Sequence[str], peaks: Doubles | None, centres: Doubles | None
) -> bytes:
    """Each plane's density, with peaks in red and the corrected centres in green."""
    figure, panels = _figure(1, len(planes))
    for axes, (names, coordinates, heights) in zip(panels[0], planes):
        if len(names) == 1:
            axes.plot(coordinates[0], heights / (heights.max() or 1), color="black")
        else:
            axes.pcolormesh(*coordinates, heights.T, cmap="bone_r", norm=PowerNorm(0.3, vmin=0))
            axes.set_aspect("equal", "datalim")
        _mark(axes, [channels.index(name) for name in names], channels, peaks, centres)
    return _png(figure)


def feature_space(
    points: Doubles,
    counts: ArrayLike,
    channels: Sequence[str],
    resolution: Sequence[float],
    *,
    seeds: Doubles | None = None,
    centres: Doubles | None = None,
    covariances: Doubles | None = None,
    kept: Mask | None = None,
) -> bytes:
    """The samples in up to four planes. With `kept`, a second row shows them after rejection."""
    pairs = [list(pair) for pair in combinations(range(min(3, len(channels))), 2)][::-1] or [[0]]
    pairs += [[len(channels) - 2, len(channels) - 1]] if len(channels) > 3 else []
    counts = np.asarray(counts, np.float64)
    rows = (
        {"": counts} if kept is None else {"all pixels": counts, "after rejection": counts * kept}
    )
    figure, panels = _figure(len(rows), len(pairs))
    for row, (title, weights) in zip(panels, rows.items()):
        for axes, pair in zip(row, pairs):
            axes.set_title(title)
            if weights.any() and len(pair) == 1:
                axes.hist(
                    points[:, 0],
                    bins=_bins(points[:, 0], resolution[0]),
                    weights=weights / counts.sum(),
                    color="grey",
                )
            elif weights.any():
                shading = LogNorm(counts.min() / 4, counts.sum() / 8 + counts.min())
                x, y = points[:, pair].T
                bins = _bins(x, resolution[pair[0]]), _bins(y, resolution[pair[1]])
                axes.hist2d(x, y, bins=bins, weights=weights, cmap="bone_r", norm=shading)
            if len(pair) == 2 and centres is not None and covariances is not None:
                _ellipses(axes, centres[:, pair], covariances[:, pair][:, :, pair])
            _mark(axes, pair, channels, seeds, centres)
            axes.autoscale()
    return _png(figure)


def outlier_curve(components: ArrayLike, outliers: Doubles, scores: Doubles, chosen: int) -> bytes:
    """As Ichimura's Fig. 4, beside the penalised likelihood."""
    figure, (panels,) = _figure(1, 2)
    curves = {"outliers (%)": 100 * outliers, "penalised log-likelihood": scores}
    for axes, (name, curve) in zip(panels, curves.items()):
        axes.plot(components, curve, "ko-")
        axes.axvline(chosen, color="green", label="chosen")
        axes.set(xlabel="components", ylabel=name, xticks=components)
        axes.legend()
    return _png(figure)


def quality_against_time(
    seconds: Doubles, quality: Doubles, ranks: Sequence[str], is_baseline: Mask, name: str
) -> bytes:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes, milliseconds = figure.subplots(), np.maximum(1000 * seconds, 1e-3)
    axes.scatter(milliseconds, quality, color="#14609e", label="variants, by rank")
    axes.scatter(milliseconds[is_baseline], quality[is_baseline], color="#d9730d", label="baseline")
    for rank, x, y in zip(ranks[:60], milliseconds, quality):
        axes.annotate(rank, (x, y), xytext=(4, 4), textcoords="offset points", fontsize="small")
    if len(ranks) and milliseconds.max() > 10 * milliseconds.min():
        axes.set_xscale("log")
    axes.set_xlabel("milliseconds an image")
    axes.set_ylabel(name, parse_math=False)
    axes.legend()
    return _png(figure)


def precision_against_recall(curves: Mapping[str, tuple[Doubles, Doubles]]) -> bytes:
    """Each curve's recalls and precisions, over lines of equal F."""
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    axes, shares = figure.subplots(), np.linspace(0.01, 1, 100)
    f = 2 * shares * shares[:, None] / (shares + shares[:, None])
    lines = axes.contour(shares, shares, f, np.arange(1, 10) / 10, colors="#c9d1d8", linewidths=0.7)
    axes.clabel(lines, fontsize="x-small", colors="#8b96a1")
    drawn = []
    for recall, precision in curves.values():
        has_borders = (recall > 0) | (precision > 0)
        marker = "o" if np.ptp(recall) == 0 else ""
        drawn += axes.plot(recall[has_borders], precision[has_borders], marker=marker)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="recall", ylabel="precision", aspect="equal")
    for text in figure.legend(drawn, list(curves), loc="outside right upper").get_texts():
        text.set_parse_math(False)
    return _png(figure)


def search_history(objectives: Doubles) -> bytes:
    """The first is the baseline's. NaN is a failure."""
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes, best = figure.subplots(), np.fmax.accumulate(objectives)
    lowest = min(np.nanquantile(objectives, 0.1), objectives[0])  # or a few would squash the rest
    axes.scatter(
        range(len(objectives)), np.maximum(objectives, lowest), 12, "#8b96a1", label="trials"
    )
    axes.step(range(len(best)), best, where="post", color="#14609e", label="best so far")
    axes.axhline(objectives[0], color="#d9730d", linestyle="--", label="baseline")
    axes.set_xlabel("trial (the worst tenth are drawn at the foot)")
    axes.set_ylabel("objective")
    axes.legend(loc="lower right")
    return _png(figure)


def _bins(values: Doubles, resolution: float) -> list[float]:
    """At most about 60, each of whole cells, since others would beat against them in stripes."""
    cell = max(2 * resolution, 1e-9 * np.abs(values).max())
    width = cell * max(np.ceil(np.ptp(values) / (60 * cell)), 1)
    first = (np.floor(values.min() / cell) - 0.5) * cell
    return list(first + width * np.arange((values.max() - first) // width + 2))


def _figure(rows: int, columns: int) -> tuple[Figure, list[list[Axes]]]:
    figure = Figure(figsize=(4.2 * columns, 4 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).tolist()


def _mark(
    axes: Axes,
    pair: list[int],
    channels: Sequence[str],
    peaks: Doubles | None,
    centres: Doubles | None,
) -> None:
    for points, style, label in ((centres, "go", "centres"), (peaks, "r+", "peaks")):
        if points is not None:
            y = points[:, pair[1]] if len(pair) == 2 else np.zeros(len(points))
            axes.plot(points[:, pair[0]], y, style, label=label, markeredgewidth=1.6)
            axes.legend(loc="upper right", fontsize="small")
    axes.set_xlabel(channels[pair[0]], parse_math=False)
    axes.set_ylabel(channels[pair[1]] if len(pair) == 2 else "density", parse_math=False)


def _ellipses(axes: Axes, centres: Doubles, covariances: Doubles) -> None:
    angles = np.linspace(0, 2 * np.pi, 64)
    two_sigma = 2 * np.stack([np.cos(angles), np.sin(angles)])
    for centre, root in zip(centres, np.linalg.cholesky(covariances)):
        axes.plot(*(centre[:, None] + root @ two_sigma), color="green", linewidth=0.8)


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=90)
    return file.getvalue()
