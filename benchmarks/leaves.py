"""Measuring coffee leaves, whose truths have 1 for backdrop, 2 for leaf and 3 for symptom."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import flowseg
from benchmarks.measuring import decode, print_table
from flowseg import nodes
from flowseg.values import Image

BACKDROP, SYMPTOM = 1, 3


@cache
def leaves_of(data: Path, part: str) -> list[tuple[Any, Any]]:
    """Each picture with its truth."""
    paths = sorted((data / "leaves/images" / part).glob("*.png"))
    return [(decode(path), decode(data / "leaves/truth" / part / path.name)) for path in paths]


def symptom_iou(data: Path, name: str) -> float:
    """Each leaf alone, under its true mask. A class is a symptom if most of its pixels are."""
    pipeline, shared, either = flowseg.load(name), 0, 0
    for picture, truth in leaves_of(data, "val"):
        is_leaf = truth != BACKDROP
        labels = pipeline.run(image=picture, mask=is_leaf, cache=False)["labels"].ids[is_leaf]
        is_true = truth[is_leaf] == SYMPTOM
        is_found = (2 * np.bincount(labels, is_true) > np.bincount(labels))[labels]
        shared += np.count_nonzero(is_found & is_true)
        either += np.count_nonzero(is_found | is_true)
    return shared / either


def area_errors(data: Path) -> list[float]:
    errors = []
    for picture, truth in leaves_of(data, "val"):
        found = nodes.remove_backdrop(Image(picture), largest=True).area
        errors.append(abs(found / np.count_nonzero(truth != BACKDROP) - 1))
    return errors


def leaves(data: Path) -> None:
    names = ("colours", "kotera", "ichimura")
    rows = ([f"`{name}`", f"{symptom_iou(data, name):.3f}"] for name in names)
    print_table(["Pipeline", "symptom IoU"], rows)
    errors = area_errors(data)
    row = ["`remove_backdrop`", f"{np.mean(errors):.1%}", f"{max(errors):.1%}"]
    print_table(["Leaf area", "mean error", "worst"], [row])
