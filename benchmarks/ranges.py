"""`planes` beside OpenCV's findPlanes: on labelled scenes, generated rooms and real frames."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

import flowseg
from benchmarks import rooms
from benchmarks.measuring import alternately, decode, ms, print_table
from flowseg import nodes
from flowseg.values import Labels, Truth

Camera = dict[str, float]
Finder = Callable[[Any], Any]

ROOM_SEEDS = range(100, 125)
"""The defaults were chosen on seeds 0 to 23."""
LEAST_PIXELS = 500
"""Smaller planes of a room are not counted."""
_TURNS = 40


def _camera(*numbers: float) -> Camera:
    return dict(zip(("fx", "fy", "cx", "cy", "depth_scale"), numbers))


REALSENSE = _camera(617.25, 617.55, 317.39, 245.98, 0.001)
FRAMES = {f"realsense/depth_{index}.png": REALSENSE for index in range(4)} | {
    "tum/depth.png": _camera(535.4, 539.2, 320.1, 247.6, 0.0002),
    "cape/depth_0.png": _camera(575.93, 576.41, 315.15, 230.59, 0.001),
    "mosd/test16_depth.png": _camera(525, 525, 319.5, 239.5, 0.001),
    "mosd/test55_depth.png": _camera(525, 525, 319.5, 239.5, 0.001),
}


def ours(camera: Camera, settings: dict[str, Any] | None = None) -> Finder:
    pipeline = flowseg.load("planes").set("points", **camera).edit(set=settings)
    return lambda depth: np.asarray(pipeline.run(depth=depth, cache=False)["labels"])


def opencv(camera: Camera) -> Finder:
    """At its defaults, without normals. As with ours, 0 is no plane."""

    def from_points(points: Any) -> Any:
        return cv2.findPlanes(points, None)[0] + np.uint8(1)

    if not camera:
        return lambda xyz: from_points(np.pad(xyz, ((0, 0), (0, 0), (0, 1))))
    fx, scale = camera["fx"], np.float32(camera["depth_scale"])
    matrix = np.float32([[fx, 0, camera["cx"]], [0, camera.get("fy", fx), camera["cy"]], [0, 0, 1]])
    in_millimetres = camera["depth_scale"] == 0.001
    return lambda depth: from_points(
        cv2.depthTo3d(depth if in_millimetres else depth * scale, matrix)
    )


class Scene(NamedTuple):
    depth: Any
    camera: Camera
    ids: Any
    """0 where there is no plane to find."""


def _icl_nuim(data: Path) -> Scene:
    depth, ids = (decode(data / f"range/icl_nuim/{name}.png") for name in ("depth", "labels"))
    return Scene(depth, _camera(481.2, 480, 319.5, 239.5, 0.0002), ids)


def _synpeb(data: Path) -> Scene:
    scan = np.load(data / "range/synpeb/test_500.npz")
    return Scene(scan["xyz"], {}, scan["labels"] * (scan["labels"] >= 10))


SCENES = {"ICL-NUIM": _icl_nuim, "SynPEB": _synpeb}


class Found(NamedTuple):
    covering: float
    planes: int
    true_planes: int


def found(labels: Any, ids: Any, least_pixels: int = 1) -> Found:
    """A plane is found if it and a region each hold 80% of the other, on labelled pixels."""
    overlaps = nodes.overlaps(Labels(labels), Truth(ids[None], ids > 0))
    (table,) = overlaps.tables
    counts = table.region_sizes >= least_pixels
    larger = np.maximum(table.label_sizes, table.region_sizes)
    matches = np.count_nonzero(counts & (table.pixels >= 0.8 * larger) & (table.labels > 0))
    return Found(nodes.covering(overlaps).value, int(matches), len(set(table.rows[counts])))


def found_in(
    scenes: Iterable[Scene], finder: Callable[[Camera], Finder], least_pixels: int = 1
) -> Found:
    """The mean covering, and the planes in all."""
    each = [found(finder(camera)(depth), ids, least_pixels) for depth, camera, ids in scenes]
    coverings, planes, true_planes = zip(*each)
    return Found(float(np.mean(coverings)), sum(planes), sum(true_planes))


def generated(sensor: str, seeds: Iterable[int]) -> list[Scene]:
    return [Scene(*rooms.room(sensor, seed)) for seed in seeds]


def sizes_of(labels: Any) -> Any:
    """The planes' pixels, largest first."""
    sizes = np.bincount(labels.ravel())[1:]
    return np.sort(sizes[sizes > 0])[::-1]


def planes(data: Path) -> None:
    def row(name: str, scenes: list[Scene], least_pixels: int) -> list[Any]:
        results = [found_in(scenes, finder, least_pixels) for finder in (ours, opencv)]
        counts = [f"{each.planes} ({each.planes / each.true_planes:.0%})" for each in results]
        return [
            name,
            results[0].true_planes,
            *counts,
            *(f"{each.covering:.3f}" for each in results),
        ]

    rows = [row(name, [scene(data)], 1) for name, scene in SCENES.items()]
    for sensor in rooms.SENSORS:
        rows.append(row(f"Rooms, {sensor}", generated(sensor, ROOM_SEEDS), LEAST_PIXELS))
    print_table(["Scenes", "planes", "found", "by OpenCV", "covering", "OpenCV's"], rows)


def frames(data: Path) -> None:
    rows = []
    for name, camera in FRAMES.items():
        depth, finders = decode(data / "range" / name), {"ours": ours(camera), "cv": opencv(camera)}
        sizes = [sizes_of(finder(depth)) for finder in finders.values()]
        shares = [f"{each[:8].sum() / np.count_nonzero(depth):.0%}" for each in sizes]
        seconds = alternately(finders, [depth] * _TURNS, depth)
        times = [*map(ms, seconds.values()), f"{seconds['ours'] / seconds['cv']:.2f}"]
        rows.append([f"`{name}`", *map(len, sizes), *shares, *times])
    pairs = [title for what in ("planes", "largest 8", "ms") for title in (what, "OpenCV")]
    print_table(["Frame", *pairs, "time ratio"], rows)
