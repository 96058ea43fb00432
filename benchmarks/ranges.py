"""`planes` on the two labelled range scenes, scored on their labelled pixels."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import flowseg
from benchmarks.measuring import decode, print_table
from flowseg import nodes
from flowseg.values import Truth


class Scene(NamedTuple):
    depth: Any
    camera: dict[str, float]
    truth: Truth


class Found(NamedTuple):
    covering: float
    planes: int
    true_planes: int


def _icl_nuim(data: Path) -> Scene:
    camera = {"fx": 481.2, "fy": 480, "cx": 319.5, "cy": 239.5, "depth_scale": 0.0002}
    ids = decode(data / "range/icl_nuim/labels.png")
    return Scene(data / "range/icl_nuim/depth.png", camera, Truth(ids[None], ids >= 1))


def _synpeb(data: Path) -> Scene:
    scan = np.load(data / "range/synpeb/test_500.npz")
    return Scene(scan["xyz"], {}, Truth(scan["labels"][None], scan["labels"] >= 10))


SCENES = {"ICL-NUIM": _icl_nuim, "SynPEB": _synpeb}


def planes_found(data: Path, name: str) -> Found:
    scene = SCENES[name](data)
    result = (
        flowseg.load("planes").set("points", **scene.camera).run(depth=scene.depth, cache=False)
    )
    overlaps = nodes.overlaps(result["labels"], scene.truth)
    (table,) = overlaps.tables
    larger = np.maximum(table.label_sizes, table.region_sizes)
    matches = np.count_nonzero((table.pixels >= 0.8 * larger) & (table.labels > 0))
    return Found(nodes.covering(overlaps).value, int(matches), len(set(table.rows)))


def planes(data: Path) -> None:
    rows = []
    for name in SCENES:
        found = planes_found(data, name)
        rows.append([name, f"{found.covering:.3f}", f"{found.planes} of {found.true_planes}"])
    print_table(["Scene", "covering", "planes found"], rows)
