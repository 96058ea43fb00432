"""Berkeley's benchmark, against its own output and against plain ways to the same numbers."""

import numpy as np
import pytest
import scipy
import skimage
from hypothesis import given
from hypothesis import strategies as st

import flowseg
from flowseg import nodes
from flowseg.errors import InputError
from flowseg.files.file import File
from flowseg.files.hierarchies import from_ucm, read_hierarchy
from flowseg.files.reading import read_truth
from flowseg.nodes.scores.matching import matched
from flowseg.nodes.scores.thinning import thinned
from flowseg.studies.generated import generated_scene
from flowseg.testing import scenes, values
from flowseg.values import Hierarchy, Labels, Truth
from flowseg.values.curves import pooled
from tests.helpers import read_csv, save

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS, st.integers(1, 30), st.floats(0.1, 0.95))
def test_thinning_is_scikit_images(seed, height, share):
    mask = np.random.default_rng(seed).random((height, 25)) < share
    assert (thinned(mask) == skimage.morphology.thin(mask)).all()


@given(SEEDS, st.floats(0, 4), st.floats(0, 0.3), st.floats(0, 0.3))
def test_a_matching_has_the_most_pairs_and_then_the_least_distance(seed, radius, share, other):
    random = np.random.default_rng(seed)
    found, true = random.random((14, 17)) < share, random.random((14, 17)) < other

    def best(pixels):
        distances = scipy.spatial.distance.cdist(pixels, np.argwhere(true))
        costs = np.where(distances <= radius, distances - 1e4, 0)
        return costs[scipy.optimize.linear_sum_assignment(costs)].sum()

    chosen = np.argwhere(found)[matched(found, true, radius)]
    least = best(np.argwhere(found))
    assert len(chosen) == round(-least / 1e4)
    assert best(chosen) == pytest.approx(least, abs=1e-6)


@given(scenes().flatmap(lambda scene: st.tuples(values(Hierarchy, scene), values(Truth, scene))))
def test_each_level_scores_as_its_cut_does(drawn):
    hierarchy, truth = drawn
    curves = nodes.score_levels(hierarchy, truth, levels=6, tolerance=0.05)
    for level, regions, matches in zip(curves.levels, curves.regions, curves.matches):
        cut = nodes.cut_hierarchy(hierarchy, level=float(level))
        overlaps = nodes.overlaps(cut, truth)
        assert regions == pytest.approx(
            [s(overlaps).value for s in (nodes.covering, nodes.pri, nodes.vi)]
        )
        scores = (
            s(cut, truth, tolerance=0.05) for s in (nodes.berkeley_recall, nodes.berkeley_precision)
        )
        assert matches == pytest.approx([x for s in scores for x in (s.value * s.weight, s.weight)])


def test_a_doubled_border_is_matched_once():
    columns = np.indices((100, 100))[1]
    truth, doubled = Truth((columns >= 50)[None]), Labels(1 + (columns >= 49) + (columns >= 52))
    assert nodes.boundary_f(doubled, truth, tolerance=0.02).value == 1
    assert nodes.berkeley_recall(doubled, truth, tolerance=0.02).value == 1
    assert nodes.berkeley_precision(doubled, truth, tolerance=0.02).value == 0.5
    assert nodes.berkeley_f(doubled, truth, tolerance=0.02).value == pytest.approx(2 / 3)


def test_the_demo_scores_as_in_berkeleys_own_output(data, cli):
    demo = data / "bsds500/benchmark_demo"

    def expected(name):
        return np.loadtxt(demo / f"expected/eval_{name}.txt")

    ran = cli("score", demo / "ucm2", demo / "groundTruth", "--levels", "5", "-o", "each.csv")
    found = {name: float(value) for name, value in map(str.split, ran.out.splitlines()[:-1])}
    regions = [*expected("cover")[1:3], *expected("RI_VOI")[[1, 2, 4, 5]]]
    assert list(found.values())[:6] == pytest.approx(regions, abs=1e-5)
    assert list(found.values())[6:] == pytest.approx(expected("bdry")[[3, 6, 7]], abs=1e-3)
    each = [float(row["ois_covering"]) for row in read_csv("each.csv")]
    assert each == pytest.approx(expected("cover_img")[:, 2], abs=1e-5)

    pairs = (
        (read_hierarchy(File(p)), read_truth(demo / "groundTruth" / p.name))
        for p in sorted((demo / "ucm2").iterdir())
    )
    by_level = pooled([nodes.score_levels(*pair, levels=5) for pair in pairs]).by_level
    boundaries = np.column_stack([by_level[name] for name in ("level", "recall", "precision", "f")])
    assert boundaries == pytest.approx(expected("bdry_thr"), abs=3e-3)


def test_kept_hierarchies_score_as_in_a_study_and_labels_have_one_level(cli, browse):
    for seed in range(3):
        image, truth = generated_scene(seed)
        save(f"images/{seed}.png", image.pixels)
        save(f"truths/{seed}.png", truth.ids[0].astype(np.uint8))
    assert cli("run", "regions", "images", "-o", "runs", "--keep", "hierarchy").status == 0
    study = {"pipeline": ["regions", "kotera"], "scores": ["ois_covering", "covering"]}
    findings = flowseg.ablate(study, "out", images="images", truth="truths", jobs=1)
    rows = {row.pop("variant"): row for row in findings.berkeley.rows()}
    assert flowseg.score("runs/*/hierarchy.npz", "truths").overall == rows["baseline"]
    means = {row["variant"]: row for row in findings.summary.rows()}
    assert means["baseline"]["ois_covering"] == pytest.approx(rows["baseline"]["ois_covering"])
    assert rows["pipeline=kotera"]["ods_covering"] == pytest.approx(
        means["pipeline=kotera"]["covering"]
    )
    flat = flowseg.score("runs", "truths", levels=1).overall
    assert flat["ods_covering"] == pytest.approx(means["baseline"]["covering"])
    page = browse("out/report.html")
    assert page.locator("#berkeley tr").count() == 3
    assert page.evaluate("document.getElementById('curves').naturalWidth") > 0


@pytest.mark.parametrize(
    ("ucm", "cause"), [(np.zeros((4, 5)), "2n"), (np.full((5, 5), 255), "0 and 1")]
)
def test_what_is_no_ucm2_is_refused(ucm, cause):
    with pytest.raises(InputError, match=cause):
        from_ucm(ucm)
