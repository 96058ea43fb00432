"""Scores on BSDS500 val, beside peers."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import scipy

import flowseg
from benchmarks import peers
from benchmarks.measuring import decode, ms, print_table, segmenter, val_paths
from flowseg import nodes
from flowseg.compose.catalogue import BUILT_IN
from flowseg.files import read_labels, read_truth
from flowseg.values import Image, Labels


def every_method() -> dict[str, Callable[[Any], Any]]:
    ours = [name for name in BUILT_IN if flowseg.load(name).spec.inputs == {"image": Image}]
    theirs = {
        "scikit-learn k-means, k = 3": partial(peers.sklearn_kmeans, count=3),
        "Felzenszwalb": peers.felzenszwalb,
        "SLIC and graph cut": peers.slic_cut,
    }
    from_one = {name: lambda picture, m=method: m(picture) + 1 for name, method in theirs.items()}
    return {f"`{name}`": segmenter(name) for name in ours} | from_one


def _truth(data: Path, path: Path) -> Any:
    return read_truth(data / f"bsds500/groundTruth/val/{path.stem}.mat")


def _scores(labels: Labels, truth: Any) -> list[Any]:
    overlaps = nodes.overlaps(labels, truth)
    borders = [nodes.boundary_f(labels, truth, tolerance=each) for each in (0.0075, 0.002)]
    return [nodes.covering(overlaps), nodes.pri(overlaps), nodes.vi(overlaps), *borders]


def _steadiness(method: Callable[[Any], Any], labels: Labels, changed: Any) -> list[Any]:
    reruns = nodes.compare_reruns(labels, *(Labels(method(each.pixels)) for each in changed))
    return [nodes.unsteady_share(reruns).value, nodes.same_count(reruns).value]


def compare(data: Path) -> None:
    methods, reference = every_method(), "gPb-owt-ucm"
    found: dict[str, list[Any]] = {name: [] for name in [*methods, reference]}
    seconds: dict[str, list[float]] = {name: [] for name in methods}
    counts: dict[str, list[int]] = {name: [] for name in found}
    steadiness: dict[str, list[Any]] = {name: [] for name in methods if name.strip("`") in BUILT_IN}
    for method in methods.values():
        method(decode(val_paths(data)[0]))
    for path in val_paths(data):
        picture, truth = decode(path), _truth(data, path)
        results = {reference: read_labels(data / f"bsds500/reference/{path.stem}.png")}
        changed = nodes.change_invisibly(Image(picture))
        for name, method in methods.items():
            started = time.perf_counter()
            results[name] = Labels(method(picture))
            seconds[name].append(time.perf_counter() - started)
            if name in steadiness:  # flowseg's own, since the peers would take long
                steadiness[name].append(_steadiness(method, results[name], changed))
        for name, labels in results.items():
            found[name].append(_scores(labels, truth))
            counts[name].append(int(nodes.class_count(labels).value))

    def row(name: str) -> list[str]:
        means = [
            np.average(
                [score.value for score in column], weights=[score.weight for score in column]
            )
            for column in zip(*found[name])
        ]
        classes = f"{median(counts[name]):.0f} ({counts[name].count(1)}, {counts[name].count(0)})"
        shares = np.mean(steadiness[name], axis=0) if name in steadiness else ()
        return [
            name,
            *(f"{mean:.3f}" for mean in means),
            classes,
            *([f"{share:.1%}" for share in shares] or ["", ""]),
            ms(median(seconds[name])) if name in seconds else "",
        ]

    header = [
        "Method",
        "covering",
        "PRI",
        "VI",
        "F at 4 px",
        "F at 1 px",
        "classes (one, none)",
        "unsteady",
        "same count",
        "ms",
    ]
    print_table(header, map(row, found))


def rejection(data: Path) -> None:
    """A pixel is along a boundary if it is within 2 pixels of one that any person drew."""
    ichimura, tally = segmenter("ichimura"), np.zeros((2, 2))
    for path in val_paths(data):
        ids, window = _truth(data, path).ids, (1, 5, 5)
        is_near = scipy.ndimage.maximum_filter(ids, window) != scipy.ndimage.minimum_filter(
            ids, window
        )
        places = 2 * is_near.any(axis=0) + (ichimura(decode(path)) == 0)
        tally += np.bincount(places.ravel(), minlength=4).reshape(2, 2)
    inside, along = tally[:, 1] / tally.sum(axis=1)
    row = ["`ichimura`", f"{along:.1%}", f"{inside:.1%}", f"{along / inside:.1f}×"]
    print_table(["Rejected", "along boundaries", "inside regions", "ratio"], [row])
