"""Warm and uncached, from an array to labels."""

import io
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import PIL.Image

import flowseg
from benchmarks import peers
from benchmarks.measuring import (
    alternately,
    decode,
    large_path,
    ms,
    print_table,
    segmenter,
    val_paths,
)
from flowseg.base import threads

FASTEST = [
    ("colours", "OpenCV CIELAB + faiss, k = 8", lambda picture, _: peers.faiss_kmeans(picture)),
    ("colours", "the same, k as `colours` finds", peers.faiss_kmeans),
    ("regions", "OpenCV graph segmentation", lambda picture, _: peers.opencv_graph(picture)),
    ("mean-shift", "OpenCV pyrMeanShiftFiltering", lambda p, _: peers.opencv_mean_shift(p)),
]
"""A pipeline, and a peer, which is given a picture and the number of classes that ours finds."""
SLOWER = [
    ("colours", "rgb2lab + scikit-learn KMeans", lambda picture, _: peers.sklearn_kmeans(picture)),
    ("colours", "OpenCV k-means", lambda picture, _: peers.opencv_kmeans(picture)),
    ("ichimura", "scikit-learn GaussianMixture", lambda p, _: peers.gaussian_mixture(p)),
    ("regions", "scikit-image felzenszwalb", lambda picture, _: peers.felzenszwalb(picture)),
]


def against_peers(data: Path) -> None:
    _duels(FASTEST, {"val": val_paths(data), "8 MP": [large_path(data)] * 7})


def against_slower_peers(data: Path) -> None:
    _duels(SLOWER, {"val": val_paths(data)[::5]})


def _duels(pairs: list[Any], sets: dict[str, list[Path]]) -> None:
    """Each pair by itself, so that each side starts in the memory that the other has just freed."""
    header = ["Pictures", "Pipeline", "ms (JPEG decodes)", "Peer", "ms (JPEG decodes)", "Faster by"]
    rows = ([size, *_duel(*pair, paths)] for size, paths in sets.items() for pair in pairs)
    print_table(header, rows)


def _duel(name: str, rival: str, theirs: Callable[..., Any], paths: list[Path]) -> list[str]:
    ours = segmenter(name)
    inputs = [(decode(p), p.read_bytes(), int(ours(decode(p)).max())) for p in paths]
    calls = {
        "ours": lambda given: ours(given[0]),
        "theirs": lambda given: theirs(given[0], given[2]),
        "decode": lambda given: PIL.Image.open(io.BytesIO(given[1])).load(),
    }
    seconds = alternately(calls, inputs, warm_up=(inputs[0][0][:700, :700], *inputs[0][1:]))
    shown = {side: f"{ms(t)} ({t / seconds['decode']:.1f})" for side, t in seconds.items()}
    ratio = seconds["theirs"] / seconds["ours"]
    return [f"`{name}`", shown["ours"], rival, shown["theirs"], f"{ratio:.{1 + (ratio < 2)}f}×"]


def stages(data: Path) -> None:
    """Where the time goes, and what the other cores add on one large picture."""
    small, large = [decode(path) for path in val_paths(data)[::5]], [decode(large_path(data))] * 5

    def profile(pipeline: Any, pictures: list[Any], cores: int) -> dict[str, float]:
        with threads.limit(cores):
            runs = [pipeline.run(image=picture, cache=False).nodes for picture in pictures]
        found = {name: median(run[name].seconds for run in runs) for name in runs[0]}
        return found | {"all": sum(found.values())}

    for name in ("colours", "ichimura", "regions", "mean-shift", "jseg"):
        pipeline, cores = flowseg.load(name), threads.available()
        columns = [
            profile(pipeline, *case) for case in ((small, cores), (large, 1), (large, cores))
        ]
        rows = [[stage, *(ms(column[stage]) for column in columns)] for stage in columns[0]]
        print_table([f"`{name}`, ms", "val", "8 MP, 1 core", f"8 MP, {cores} cores"], rows)


def exactness(data: Path) -> None:
    """Fitting to the usual cells, against cells so small that each colour has its own."""
    kotera = flowseg.load("kotera")
    fast, naive = segmenter(kotera), segmenter(kotera.set("samples", cell=0.05))
    shares = [np.mean(fast(picture) == naive(picture)) for picture in map(decode, val_paths(data))]
    percentiles = [f"{share:.2%}" for share in np.percentile(shares, (50, 10))]
    print_table(
        ["Pixels with the same label", "median image", "10th percentile"],
        [["`kotera`", *percentiles]],
    )
