"""`planes` on whole frames: what must not matter, and what must be found."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import flowseg
from benchmarks import ranges, rooms
from flowseg import nodes
from flowseg.base import threads
from flowseg.errors import InputError
from flowseg.values import Depth, Labels, Points
from tests.helpers import ROOT, same_partition, save

room = cache(rooms.room)
ROWS, COLUMNS = np.indices((240, 320))


def run(depth, camera, pipeline="planes", **settings):
    edited = flowseg.load(pipeline).set("points", **camera).edit(set=settings)
    return edited.run(depth=depth, cache=False)


def labels_of(*arguments, **settings):
    return np.asarray(run(*arguments, **settings)["labels"])


def equations(result):
    return np.column_stack([result["planes"][key] for key in ("nx", "ny", "nz", "d")])


def test_borders_without_noise_are_exact_to_the_pixel():
    u, v = COLUMNS - 150.3, ROWS - 110.6
    faces = np.stack([0.9 * u + 0.2 * v, -0.7 * u + 0.3 * v, -0.1 * u - v])
    is_raised = (abs(0.8 * u + 0.6 * v - 80) < 25) & (abs(0.8 * v - 0.6 * u) < 20)
    depth = 1000 + faces.max(axis=0) - 6 * is_raised
    ids = np.where(is_raised, 4, 1 + faces.argmax(axis=0))
    labels = labels_of(depth, {"pixel_size": 1})
    to_truth = np.array([np.bincount(ids[labels == k], minlength=1).argmax() for k in range(5)])
    highest, second = np.sort(faces, axis=0)[:0:-1]
    assert (to_truth[labels] == ids)[highest - second > 0.5].all()


@pytest.mark.parametrize("degrees", [2, 5, 10])
def test_a_gentle_ramp_is_not_taken_for_a_warp(degrees):
    rise = np.maximum(COLUMNS - 150, 0) * np.tan(np.radians(degrees))
    depth = 500 + rise + np.random.default_rng(0).normal(0, 0.1, rise.shape)
    assert ranges.found(labels_of(depth, {"pixel_size": 1}), 1 + (COLUMNS > 150)).planes == 2


def test_a_warped_table_is_one_plane():
    warp = 4 * (((COLUMNS - 160) / 160) ** 2 + ((ROWS - 120) / 120) ** 2)
    depth = 500 + warp + np.random.default_rng(0).normal(0, 1, warp.shape)
    assert np.mean(labels_of(depth, {"pixel_size": 1}) == 1) > 0.99


def test_a_groove_parts_a_plane_and_a_pole_does_not_unless_the_gap_is_too_short():
    depth, is_between = 500 + 0.3 * ROWS, abs(COLUMNS - 161) < 3
    for offset, gap, count in ((-20, None, 1), (-20, 3, 2), (20, None, 2)):
        labels = labels_of(depth + offset * is_between, {"pixel_size": 1}, **{"merge.gap": gap})
        assert len(np.unique(labels[~is_between])) == count


@pytest.mark.parametrize("sensor", rooms.SENSORS)
@pytest.mark.parametrize("factor", [1e-4, 0.37, 1000])
def test_a_wrong_scale_changes_only_the_units(sensor, factor):
    depth, camera, _ = room(sensor, 1)
    scale = camera.get("depth_scale", 1) * factor
    right, wrong = run(depth, camera), run(depth, camera | {"depth_scale": scale})
    assert np.count_nonzero(right["labels"].ids != wrong["labels"].ids) <= 20
    assert equations(wrong)[:8] / (1, 1, 1, factor) == pytest.approx(equations(right)[:8], abs=1e-3)


@pytest.mark.parametrize("sensor", rooms.SENSORS)
def test_a_surveys_coordinates_give_the_same_planes_there(sensor):
    depth, camera, _ = room(sensor, 1)
    points = nodes.to_points(Depth.from_array(depth), **camera)
    xyz = np.where(points.valid, points.data, np.nan).astype(np.float64).transpose(1, 2, 0)
    surveyed = xyz + np.array([500_000, 4_500_000, 300])
    near, far = run(depth, camera), run(surveyed, {})
    assert np.count_nonzero(near["labels"].ids != far["labels"].ids) <= 20
    for row in far["planes"].rows():
        off = surveyed[far["labels"] == row["label"]] @ (row["nx"], row["ny"], row["nz"]) - row["d"]
        assert np.sqrt(np.mean(off**2)) == pytest.approx(row["residual"], abs=1e-6)


@pytest.mark.parametrize("dtype", [np.uint16, ">u2", np.int32, np.float32])
def test_65535_is_no_reading(dtype):
    depth = (3000 + 2 * COLUMNS).astype(dtype)
    depth[50:120, 60:200] = 65535
    for given_as in (depth, save("depth.png", depth.astype(np.uint16))):
        assert (labels_of(given_as, {"pixel_size": 1}) == (depth != 65535)).all()


@pytest.mark.parametrize(("share", "value"), [(0.01, None), (0.04, None), (0.3, 0)])
def test_spikes_and_pinholes_cost_hardly_a_plane(share, value):
    depth, camera, ids = room("structured light", 2)
    random = np.random.default_rng(0)
    is_bad = random.random(depth.shape) < share
    spoilt = np.where(
        is_bad, random.integers(500, 5000, depth.shape) if value is None else 0, depth
    )
    clean, dirty = (ranges.found(labels_of(d, camera), ids * ~is_bad, 500) for d in (depth, spoilt))
    assert dirty.planes >= clean.planes - 1 >= 12


def test_threads_do_not_change_the_labels_and_bands_leave_no_seam():
    depth, camera, _ = room("laser", 3)
    tall = np.concatenate([depth, depth[::-1]])
    with threads.limit(1):
        alone = labels_of(tall, camera)
    with threads.limit(4):
        assert (labels_of(tall, camera) == alone).all()
    strip = np.zeros((960, 40), np.int32)
    strip[500] = 1
    flat = nodes.to_points(Depth.from_array(np.full(strip.shape, 9.0)), pixel_size=1)
    assert (nodes.refine_planes(flat, Labels(strip + np.roll(strip, 1, axis=0))).ids == 1).all()


@pytest.mark.parametrize(("least", "count"), [(30, 3), (150, 2), (2000, 1)])
def test_min_pixels_is_the_smallest_plane(least, count):
    depth = 500 + 0.3 * ROWS
    depth[21:29, 43:53] -= 20
    depth[101:141, 83:123] -= 20
    assert labels_of(depth, {"pixel_size": 1}, **{"grow.min_pixels": least}).max() == count


def test_the_released_file_and_what_extends_the_pipeline_still_find_the_planes():
    depth, camera, ids = room("rendered", 1)
    Path("mine.yaml").write_text(
        "extends: planes\n"
        "nodes:\n"
        "  normals: {with: {radius: 2}}\n"
        "  smooth: {use: median_prefilter, in: {features: points}}\n"
        "  grow: {in: {points: smooth, normals: normals}, with: {max_angle: 15, tolerance: 5}}\n"
        "  spread: {with: {rounds: 2}}\n"
        "  merge: {with: {gap: 60, tolerance: 3}}\n"
        "  tidy: {use: remove_small_regions, in: {labels: refine}}\n"
        "  labels: {in: {labels: tidy}}\n"
    )
    for file in ("mine.yaml", ROOT / "tests/stored/1/planes.yaml"):
        found = ranges.found(labels_of(depth, camera, file), ids, 500)
        assert found.planes >= found.true_planes - 1


@given(st.integers(3, 40), st.integers(3, 40), st.integers(0, 2**32 - 1), st.floats(0, 0.5))
def test_the_table_is_each_regions_total_least_squares(height, width, seed, holes):
    random = np.random.default_rng(seed)
    points = Points(
        random.normal(5, 1, (3, height, width)), mask=random.random((height, width)) >= holes
    )
    ids = random.integers(0, 4, (3, 3)).repeat(14, axis=0).repeat(14, axis=1)[:height, :width]
    rows = list(nodes.plane_table(points, Labels(ids)).rows())
    assert [row["label"] for row in rows] == sorted(set(ids[points.valid]) - {0})
    for row in rows:
        own = points.data[:, (ids == row["label"]) & points.valid].T.astype(np.float64)
        least = np.linalg.svd(own - own.mean(axis=0))[1][-1] if len(own) > 3 else 0
        off = own @ (row["nx"], row["ny"], row["nz"]) - row["d"]
        assert row["pixels"] == len(own)
        assert row["residual"] == pytest.approx(least / np.sqrt(len(own)), abs=1e-6)
        assert np.sqrt(np.mean(off**2)) == pytest.approx(row["residual"], abs=1e-6)


def village(trees):
    """Heights of three gabled houses, 60 pixels apart, and the ids of their roofs' faces."""
    random = np.random.default_rng(0)
    is_house = (COLUMNS % 110 >= 30) & (COLUMNS % 110 < 80) & (abs(ROWS - 119.5) < 50)
    ids = is_house * (1 + 2 * (COLUMNS // 110) + (ROWS > 119))
    heights = np.where(is_house, 115 - 0.15 * abs(ROWS - 119.5), 100 + 0.01 * COLUMNS)
    woods = gaussian_filter(random.normal(size=ids.shape), 8)
    is_tree = ~is_house & (woods > np.quantile(woods, 1 - trees))
    return heights + random.normal(0, 0.03, ids.shape) + is_tree * random.uniform(
        3, 12, ids.shape
    ), ids


@pytest.mark.parametrize("trees", [0, 0.4, 0.7])
def test_roofs_in_an_elevation_model_stay_apart_and_trees_are_not_noise(trees):
    heights, ids = village(trees)
    assert ranges.found(labels_of(heights, {"pixel_size": 0.25}), ids).planes == 6


CORNER = 2 / (1 + abs(COLUMNS - 159.5) / 260)
MASKS = {
    "a band": abs(ROWS - 37) < 11,
    "every other row": ROWS % 2 == 0,
    "a chequerboard": (ROWS + COLUMNS) % 2 == 0,
    "all but a column": COLUMNS != 63,
}


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("mark", [0, -1, -9999, np.nan])
def test_a_corner_is_two_planes_whichever_readings_are_left(mask, mark):
    labels = labels_of(np.where(MASKS[mask], CORNER, mark), {"fx": 260})
    assert same_partition(labels[MASKS[mask]], (COLUMNS > 159)[MASKS[mask]])
    assert ((labels > 0) == MASKS[mask]).all()


def test_a_plane_spreads_across_a_line_of_holes():
    points = nodes.to_points(Depth.from_array(CORNER * MASKS["all but a column"]), fx=260)
    spread = nodes.refine_planes(points, Labels(COLUMNS < 30), contest=False)
    assert spread.ids[:, 64:159].all()


@pytest.mark.parametrize("junk", [0, np.nan, 1e6])
def test_what_lies_in_a_hole_beside_a_groove_does_not_bridge_it(junk):
    depth = np.where((COLUMNS >= 64) & (COLUMNS < 70), 3.0, 2.0)
    points = nodes.to_points(Depth.from_array(depth), fx=260)
    keep = MASKS["all but a column"]
    points = points.replace(data=np.where(keep, points.data, junk), mask=keep)
    sensor = nodes.measure_sensor(points).replace(power=0, grain=0.002)
    sides = Labels((COLUMNS < 64) + 2 * (COLUMNS >= 70))
    assert len(np.unique(nodes.merge_planes(points, sides, sensor).ids)) == 3


@pytest.mark.parametrize("z", [0, 5, 5000])
def test_a_level_grid_is_a_plane_at_any_height(z):
    xyz = (
        np.dstack([0.8 * COLUMNS + 0.6 * ROWS + 1, 0.8 * ROWS - 0.6 * COLUMNS, 0 * ROWS + z]) / 100
    )
    assert (labels_of(xyz * (1, 1, 100), {}) == 1).all()


def test_far_points_that_float32_has_ruined_are_refused_but_a_coarse_grid_is_not():
    grid = np.dstack([COLUMNS, ROWS, 0.3 * ROWS])
    assert labels_of(np.float32(grid + np.array([500_000, 4_500_000, 300])), {}).max() == 1
    with pytest.raises(InputError, match="float64"):
        labels_of(np.float32(grid / 100 + np.array([500_000, 4_500_000, 300])), {})


def test_a_masked_array_of_grey_depths_has_holes():
    grey = np.ma.masked_array(
        np.full((9, 9, 3), 7, np.uint16), np.arange(243).reshape(9, 9, 3) == 1
    )
    assert Depth.from_array(grey).area == 80
