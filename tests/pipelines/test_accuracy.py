"""The headline scores of docs/benchmarks.md, on the public data."""

import numpy as np
import pytest

import flowseg
from benchmarks import ranges, rooms
from benchmarks.leaves import area_errors, symptom_iou
from benchmarks.measuring import decode

SLACK = 0.003
"""Another processor's rounding moves a few pixels, and now and then a whole region."""


@pytest.mark.parametrize(
    ("name", "covering", "pri", "vi"),
    [
        ("regions", 0.620, 0.803, 1.545),
        ("colours", 0.441, 0.717, 2.485),
        ("kotera", 0.430, 0.704, 2.556),
        ("ichimura", 0.432, 0.705, 2.599),
    ],
)
def test_scores_on_bsds500_val(data, name, covering, pri, vi):
    study = {"pipeline": name, "scores": ["covering", "pri", "vi"]}
    images, truth = data / "bsds500/images/val", data / "bsds500/groundTruth/val"
    findings = flowseg.ablate(study, "out", images=images, truth=truth, cache=False, jobs=1)
    (found,) = findings.summary.rows()
    assert found["images"] == 100
    assert found["covering"] >= covering - SLACK
    assert found["pri"] >= pri - SLACK
    assert found["vi"] <= vi + 4 * SLACK


@pytest.mark.parametrize(
    ("name", "unsteady", "same_count"), [("colours", 0.03, 0.95), ("ichimura", 0.06, 0.9)]
)
def test_classes_hold_still_on_bsds500_val(data, name, unsteady, same_count):
    study = {"pipeline": name, "scores": ["unsteady_share", "same_count"]}
    findings = flowseg.ablate(study, "out", images=data / "bsds500/images/val", cache=False, jobs=1)
    (found,) = findings.summary.rows()
    assert found["unsteady_share"] <= unsteady
    assert found["same_count"] >= same_count


def test_symptoms_and_areas_of_leaves(data):
    assert symptom_iou(data, "colours") >= 0.68
    errors = area_errors(data)
    assert len(errors) == 50
    assert np.mean(errors) <= 0.02
    assert max(errors) <= 0.08


@pytest.mark.parametrize(
    ("name", "settings", "covering", "planes"),
    [
        ("ICL-NUIM", {}, 0.982, 16),
        # Its labels part one wall in three, where things stand in front of it.
        ("SynPEB", {}, 0.935, 35),
        ("SynPEB", {"merge.gap": 0}, 0.981, 37),
    ],
)
def test_planes_in_the_labelled_scenes(data, name, settings, covering, planes):
    depth, camera, ids = ranges.SCENES[name](data)
    found = ranges.found(ranges.ours(camera, settings)(depth), ids)
    assert found.covering >= covering - SLACK
    assert found.planes >= planes


def test_nine_planes_in_ten_are_found_in_generated_rooms():
    seeds = ranges.ROOM_SEEDS[:10]
    scenes = (scene for sensor in rooms.SENSORS for scene in ranges.generated(sensor, seeds))
    found = ranges.found_in(scenes, ranges.ours, ranges.LEAST_PIXELS)
    assert found.planes >= 0.9 * found.true_planes > 400


@pytest.mark.parametrize("shift", [0, 3, 5])
@pytest.mark.parametrize("frame", range(4))
def test_a_stereo_frame_has_few_planes_that_hold_more_than_opencvs(data, frame, shift):
    depth = decode(data / f"range/realsense/depth_{frame}.png")[shift:, shift:].copy()
    camera = ranges.REALSENSE | {key: ranges.REALSENSE[key] - shift for key in ("cx", "cy")}
    ours, theirs = (ranges.sizes_of(find(camera)(depth)) for find in (ranges.ours, ranges.opencv))
    assert len(ours) <= 30
    assert ours[:8].sum() >= theirs[:8].sum()


def test_floor_wall_door_and_box_are_apart_and_square_in_a_stereo_frame(data):
    pipeline = flowseg.load("planes").set("points", **ranges.REALSENSE)
    result = pipeline.run(depth=data / "range/realsense/depth_0.png", cache=False)
    places = {"floor": (420, 300), "wall": (30, 250), "door": (100, 560), "box": (220, 240)}
    labels = [np.asarray(result["labels"])[place] for place in places.values()]
    assert len(set(labels) - {0}) == 4
    table = result["planes"]
    floor, *upright = np.column_stack([table["nx"], table["ny"], table["nz"]])[
        np.subtract(labels, 1)
    ]
    assert np.abs(np.array(upright) @ floor).max() < np.sin(np.radians(6))


@pytest.mark.parametrize("frame", range(4))
def test_ichimura_range_tells_the_floor_from_what_stands_on_it(data, frame):
    path = data / f"range/realsense/depth_{frame}.png"
    pipeline = flowseg.load("ichimura-range").set("points", **ranges.REALSENSE)
    result = pipeline.run(depth=path, cache=False, keep=["features"])
    labels, normals = np.asarray(result["labels"]), result["features"].data
    floor, box = labels[465, 300], labels[[220, 250, 150, 100][frame], [240, 500, 400, 300][frame]]
    assert min(floor, box) > 0
    one, other = (normals[:, labels == label].mean(axis=1) for label in (floor, box))
    assert abs(one @ other) < np.sin(np.radians(15)) * np.linalg.norm(one) * np.linalg.norm(other)
