"""Warm and uncached, from an array to labels."""

import io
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

RIVALS = {
    "colours": {
        "`kotera`": segmenter("kotera"),
        "rgb2lab + scikit-learn KMeans": peers.sklearn_kmeans,
        "OpenCV CIELAB + faiss": peers.faiss_kmeans,
        "OpenCV k-means": peers.opencv_kmeans,
    },
    "ichimura": {"scikit-learn GaussianMixture": peers.gaussian_mixture},
    "regions": {"scikit-image felzenszwalb": peers.felzenszwalb},
}


def against_peers(data: Path) -> None:
    """Each pair by itself, so that each side starts in the memory that the other has just freed."""
    sets = {"val": val_paths(data), "8 MP": [large_path(data)] * 5}
    header = ["Pictures", "Pipeline", "ms (JPEG decodes)", "Peer", "ms (JPEG decodes)", "Faster by"]
    rows = (
        [size, *_duel(name, rival, paths)]
        for size, paths in sets.items()
        for name, rivals in RIVALS.items()
        for rival in rivals
        if (size, name) != ("8 MP", "ichimura")
    )
    print_table(header, rows)


def _duel(name: str, rival: str, paths: list[Path]) -> list[str]:
    inputs = [(decode(path), path.read_bytes()) for path in paths]
    ours, theirs = segmenter(name), RIVALS[name][rival]
    calls = {
        "ours": lambda given: ours(given[0]),
        "theirs": lambda given: theirs(given[0]),
        "decode": lambda given: PIL.Image.open(io.BytesIO(given[1])).load(),
    }
    seconds = alternately(calls, inputs, warm_up=(inputs[0][0][:700, :700], inputs[0][1]))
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

    for name in RIVALS:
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
