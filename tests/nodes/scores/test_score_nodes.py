from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from skimage.metrics import variation_of_information
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.metrics.cluster import contingency_matrix

from flowseg import nodes
from flowseg.values import Lab, Labels, Truth

maps = arrays(np.int32, (5, 6), elements=st.integers(0, 3))


def scored(node, found, true, mask=None):
    return node(
        nodes.overlaps(Labels(found), Truth(np.reshape(true, (-1, *np.shape(found))), mask))
    )


def iou(found, true):
    return np.array(
        [
            [(r & s).sum() / (r | s).sum() for s in (found == k for k in range(4))]
            for r in (true == k for k in np.unique(true))
        ]
    )


ORACLES = {
    nodes.pri: rand_score,
    nodes.adjusted_rand: adjusted_rand_score,
    nodes.vi: lambda found, true: variation_of_information(found, true).sum(),
    nodes.covering: lambda found, true: np.average(
        iou(found, true).max(axis=1), weights=np.unique(true, return_counts=True)[1]
    ),
    nodes.mean_iou: lambda found, true: max(
        np.mean([row[k] for row, k in zip(iou(found, true), order)])
        for order in permutations(range(4))
    ),
}


def boundary(ids):
    edge = np.diff(ids, axis=0, append=ids[-1:]) | np.diff(ids, axis=1, append=ids[:, -1:])
    return np.argwhere(edge)


@pytest.mark.parametrize("node", ORACLES, ids=lambda node: node.name)
@given(maps, maps, maps, st.integers(2, 30))
def test_region_scores_agree_with_oracles_on_the_pixels_not_ignored(node, found, one, other, kept):
    mask = np.arange(30).reshape(5, 6) < kept
    expected = np.mean([ORACLES[node](found[mask], true[mask]) for true in (one, other)])
    assert scored(node, found, [one, other], mask).value == pytest.approx(expected, abs=1e-9)


@given(maps, maps)
def test_purity_is_of_the_pixels_kept(found, true):
    kept, purity = found > 0, scored(nodes.purity, found, true)
    assert scored(nodes.kept_share, found, true).value == pytest.approx(kept.mean())
    assert purity.weight == kept.any()
    if kept.any():
        table = contingency_matrix(found[kept], true[kept])
        assert purity.value == pytest.approx(table.max(axis=1).sum() / kept.sum())


def test_very_many_labels():
    ids = np.arange(90_000).reshape(300, 300)
    assert scored(nodes.mean_iou, ids, ids[::-1]).value == pytest.approx(1)


@given(st.integers(0, 999), st.floats(0, 0.3))
def test_boundary_f_follows_its_stated_rule(seed, tolerance):
    random = np.random.default_rng(seed)
    found, *truths = (
        random.permutation(6)
        .reshape(2, 3)
        .repeat(random.permutation([4, 9]), 0)
        .repeat(random.permutation([2, 6, 11]), 1)
        for _ in range(3)
    )
    distances = cdist(boundary(found), np.concatenate([boundary(true) for true in truths]))
    precision, recall = (
        (distances.min(axis) <= tolerance * np.hypot(13, 19)).mean() for axis in (1, 0)
    )
    score = nodes.boundary_f(Labels(found), Truth(truths), tolerance=tolerance)
    assert score.value == pytest.approx(2 * precision * recall / (precision + recall or 1))


def test_scores_without_truth():
    labels = Labels([[1, 1, 0, 4, 1, 0]], [[True] * 5 + [False]])
    lab = Lab(np.array([[[10, 20, 99, 50, 60, 99]], [[0] * 6], [[0] * 6]]))
    assert nodes.delta_e(labels, lab).value == (20 + 10 + 0 + 30) / 4
    assert nodes.outlier_share(labels).value == 0.2
    assert (nodes.class_count(labels).value, nodes.region_count(labels).value) == (2, 3)


def test_the_tables_that_scores_share_cannot_be_changed():
    (table,) = nodes.overlaps(Labels([[1, 2]]), Truth([[[1, 1]]])).tables
    assert not any(part.flags.writeable for part in table)


def test_purity_takes_ids_of_any_size():
    truth = Truth.from_labels(Labels([[1, 1, 2, 2]]))
    assert nodes.purity(nodes.overlaps(Labels([[2**31 - 2] * 3 + [1]]), truth)).value == 0.75
