"""On the real model. tests/pipelines/test_regions.py has what it shares with other pipelines."""

import numpy as np
import PIL.Image
import pytest

import flowseg
from benchmarks.learned import QUICK, planted_overlaps
from benchmarks.measuring import val_paths
from flowseg.files import read_model
from tests.helpers import ROOT, coffee, computed, noisy, same_partition, segment

pytestmark = pytest.mark.learned


@pytest.mark.parametrize(
    ("patches", "covering", "pri", "vi"),
    [(1400, 0.652, 0.825, 1.445), (QUICK, 0.628, 0.805, 1.486)],
)
def test_scores_on_a_fifth_of_val(data, patches, covering, pri, vi):
    """Here `regions` has 0.598, 0.788 and 1.650. Other rounding can move a whole region."""
    pipeline = flowseg.load("regions-learned").set("backbone", patches=patches)
    truth, scores = data / "bsds500/groundTruth/val", ["covering", "pri", "vi"]
    (found,) = flowseg.evaluate(pipeline, val_paths(data)[::5], truth, scores=scores, jobs=1).rows()
    assert found["images"] == 20
    assert found["covering"] >= covering - 0.012
    assert found["pri"] >= pri - 0.012
    assert found["vi"] <= vi + 0.03


@pytest.mark.parametrize(("scale", "widths"), [(1, (5, 7, 9, 12)), (5, (30, 40, 50, 60))])
def test_a_vivid_thing_under_a_patch_across_is_a_region_at_some_level(scale, widths):
    picture = np.asarray(PIL.Image.fromarray(coffee()).resize((600 * scale, 400 * scale)))
    assert min(planted_overlaps(flowseg.load("regions-learned"), picture, widths, seed=1)) > 0.8


def test_the_features_stay_on_the_patch_grid_and_another_cut_reuses_them():
    pipeline = flowseg.load("regions-learned").set("backbone", patches=96)
    result = pipeline.run(image=coffee(), keep=["backbone", "gather"])
    assert result["backbone"].shape == result["gather"].shape == (8, 12)
    assert computed(pipeline.set("cut", regions=5).run(image=coffee())) == ["cut"]


def joined(name, colour):
    """The pipeline, on its colours and the backbone's first components."""
    pipeline = flowseg.load(name).add("backbone", "backbone", image="image", patches=QUICK)
    pipeline = pipeline.add("components", "principal_components", features="backbone", count=4)
    pipeline = pipeline.add("joined", "join_features", first=colour, second="components")
    return pipeline.edit(set={"samples.features": "joined", "classify.features": "joined"})


def cat_and_table():
    """Side by side in grey, with the same histogram, so that only what they are differs."""
    cat = np.asarray(PIL.Image.open(ROOT / "examples/chelsea.jpg").convert("L"))[60:260, 130:370]
    table = coffee()[:200, 440:].repeat(3, axis=1)[:, ::2, 1]
    matched = np.sort(cat.ravel())[table.ravel().argsort(kind="stable").argsort()]
    return cat, matched.reshape(cat.shape)


@pytest.mark.parametrize(("name", "colour"), [("colours", "prefilter"), ("ichimura", "features")])
def test_joined_features_part_what_colour_cannot(name, colour):
    picture = np.hstack(cat_and_table())

    def agreement(pipeline):
        labels = segment(pipeline, picture, classes=2)
        is_right = (labels == 1) == (np.arange(480) < 240)
        return abs(2 * is_right[labels > 0].mean() - 1)

    assert agreement(joined(name, colour)) > 0.9
    assert agreement(name) < 0.2


def test_a_fitted_model_knows_the_same_things_in_other_places():
    cat, table = cat_and_table()
    pictures = [np.hstack([cat, table]), np.hstack([table, cat])]
    flowseg.fit(joined("colours", "prefilter"), pictures, "model.json", classes=2)
    unseen = np.vstack([table[:, ::-1], cat[:, ::-1]])
    model = read_model("model.json")
    known, found = (segment("apply-model", each, model=model) for each in (pictures[0], unseen))
    assert known[100, 120] != known[100, 360]
    assert (found[200:] == known[100, 120]).mean() > 0.9
    assert (found[:200] == known[100, 360]).mean() > 0.9


@pytest.mark.parametrize("side", [64, 128])
def test_a_small_picture_has_exact_borders(side):
    disc = np.hypot(*(np.indices((side, side)) - side / 2.1)) < side / 4
    picture = noisy(np.where(disc[..., None], (150, 150, 150), (90, 90, 90)), 3)
    assert same_partition(segment("regions-learned", picture), disc)
