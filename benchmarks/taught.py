"""Classes taught on the coffee leaves of train, and scored on those of val."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy
import skimage

import flowseg
from benchmarks.leaves import BACKDROP, SYMPTOM, leaves_of
from benchmarks.measuring import alternately, decode, large_path, ms, print_table, python, timed
from flowseg.files import write_model
from flowseg.values import Model

NAMES = {1: "backdrop", 2: "leaf", 3: "symptom"}


class Scores(NamedTuple):
    iou: float
    """Of the symptom, pooled over the leaves."""
    error: float
    bias: float
    """The mean absolute and the mean error of its share of the leaf, in points."""


def strokes_on(truth: Any, random: np.random.Generator) -> Any:
    """For each class, three lines 3 pixels wide and up to 60 long, 2 pixels clear of its border."""
    strokes = np.zeros_like(truth)
    for label in np.unique(truth):
        inner = scipy.ndimage.binary_erosion(truth == label, iterations=2, border_value=1)
        places = np.argwhere(inner)
        for middle in random.choice(places, 3) if len(places) else ():
            angle = random.uniform(0, np.pi)
            points = middle + np.linspace(-30, 30, 121)[:, None] * (np.sin(angle), np.cos(angle))
            points = np.rint(points).astype(int)
            line = np.zeros_like(inner)
            line[*points[((points >= 0) & (points < truth.shape)).all(axis=1)].T] = True
            strokes[scipy.ndimage.binary_dilation(line) & inner] = label
    return strokes


def stroked(data: Path, seed: int) -> tuple[list[Any], list[Any]]:
    """Five leaves of train that have over 150 pixels of symptom, and strokes on them."""
    random = np.random.default_rng(seed)
    sick = [leaf for leaf in leaves_of(data, "train") if (leaf[1] == SYMPTOM).sum() > 150]
    chosen = [sick[index] for index in random.choice(len(sick), 5, replace=False)]
    return [picture for picture, _ in chosen], [strokes_on(truth, random) for _, truth in chosen]


def fitted(pictures: Any, examples: Any, pipeline: Any = "taught") -> Model:
    inputs = {"examples": list(examples)}
    return flowseg.fit(pipeline, list(pictures), inputs=inputs, names=NAMES, cache=False).model


def severity_in(labels: Any) -> float:
    return 100 * np.count_nonzero(labels == SYMPTOM) / max(np.count_nonzero(labels > BACKDROP), 1)


def scored(model: Model, data: Path) -> Scores:
    pipeline, shared, either, errors = (
        flowseg.load("apply-model").specialised({"model": model}),
        0,
        0,
        [],
    )
    for picture, truth in leaves_of(data, "val"):
        labels = pipeline.run(image=picture, model=model, cache=False)["labels"].ids
        shared += np.count_nonzero((labels == SYMPTOM) & (truth == SYMPTOM))
        either += np.count_nonzero((labels == SYMPTOM) | (truth == SYMPTOM))
        errors.append(severity_in(labels) - severity_in(truth))
    return Scores(shared / either, float(np.abs(errors).mean()), float(np.mean(errors)))


def scores(data: Path) -> None:
    taught, whole = flowseg.load("taught"), list(zip(*leaves_of(data, "train")))
    draws = [stroked(data, seed) for seed in range(10)]
    variants = {
        "`taught`": taught,
        "no surroundings": taught.set("features", levels=0),
        "CIELAB for `log_colours`": taught.swap("colours", "to_lab"),
        "nothing made up": taught.set("classifier", near_edges=0, light=0),
        "`linear_discriminant`": taught.swap("classifier", "linear_discriminant"),
    }

    def row(name: str) -> list[str]:
        iou, error, bias = scored(fitted(*whole, variants[name]), data)
        each = np.array([scored(fitted(*draw, variants[name]), data) for draw in draws])
        ious, (_, mean_error, mean_bias) = each[:, 0], each.mean(axis=0)
        spread = f"{ious.mean():.3f} ({ious.min():.2f} to {ious.max():.2f})"
        return [
            name,
            f"{iou:.3f}",
            f"{error:.2f}",
            f"{bias:+.2f}",
            spread,
            f"{mean_error:.2f}",
            f"{mean_bias:+.2f}",
        ]

    header = ["", "Whole: IoU", "error", "bias", "Strokes: IoU", "error", "bias"]
    print_table(header, map(row, variants))


def _forest(pictures: list[Any], examples: list[Any]) -> Any:
    """With the settings of scikit-image's own example of trainable segmentation."""
    from sklearn.ensemble import RandomForestClassifier

    def features(picture: Any) -> Any:
        found = skimage.feature.multiscale_basic_features(
            picture, edges=False, sigma_min=1, sigma_max=16, channel_axis=-1
        )
        return found.reshape(-1, found.shape[2])

    forest = RandomForestClassifier(50, n_jobs=-1, max_depth=10, max_samples=0.05, random_state=0)
    rows = np.vstack([features(p)[e.ravel() > 0] for p, e in zip(pictures, examples)])
    forest.fit(rows, np.concatenate([each[each > 0] for each in examples]))
    return lambda picture: forest.predict(features(picture))


_PEAK = """
import sys, tracemalloc, numpy, PIL.Image, flowseg
picture, pipeline = numpy.asarray(PIL.Image.open(sys.argv[1])), flowseg.load("apply-model")
pipeline.run(image=picture[:64, :64], model=sys.argv[2], cache=False)
tracemalloc.start()
pipeline.run(image=picture.copy(), model=sys.argv[2], cache=False)
print(tracemalloc.get_traced_memory()[1] / picture[..., 0].size)
"""


def costs(data: Path) -> None:
    pictures, examples = stroked(data, 0)
    model, pipeline = fitted(pictures, examples), flowseg.load("apply-model")
    calls = {
        "flowseg": lambda picture: pipeline.run(image=picture, model=model, cache=False),
        "forest": _forest(pictures, examples),
    }
    small, large = [picture for picture, _ in leaves_of(data, "val")], decode(large_path(data))
    rows = []
    for name, inputs in (("0.13 MP", small[:10]), ("8 MP", [large])):
        ours, theirs = alternately(calls, inputs, small[-1]).values()
        rows.append([name, ms(ours), ms(theirs), f"{theirs / ours:.0f}×"])
    print_table(["Applying", "flowseg, ms", "scikit-image and a forest, ms", "ratio"], rows)
    with tempfile.TemporaryDirectory() as folder:
        write_model(model, Path(folder, "model.json"))
        peak = float(python("-c", _PEAK, large_path(data), Path(folder, "model.json")))
    fitting = np.median([timed(fitted, *stroked(data, seed)) for seed in range(5)])
    print_table(
        ["Peak at 8 MP, bytes a pixel", "Fitting strokes, ms"], [[f"{peak:.0f}", ms(fitting)]]
    )
