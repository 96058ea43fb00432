"""The headline scores of docs/benchmarks.md, on the public data."""

import numpy as np
import pytest

import flowseg
from benchmarks.leaves import area_errors, symptom_iou
from benchmarks.ranges import planes_found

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
    ("scene", "covering", "planes"), [("ICL-NUIM", 0.977, 16), ("SynPEB", 0.981, 37)]
)
def test_planes_in_the_labelled_scenes(data, scene, covering, planes):
    found = planes_found(data, scene)
    assert found.covering >= covering - SLACK
    assert found.planes >= planes
