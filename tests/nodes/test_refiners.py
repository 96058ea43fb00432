import numpy as np
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from flowseg import nodes
from flowseg.values import Labels, Mixture
from tests.helpers import features_of, same_partition

THRESHOLD = 6.0


@st.composite
def scenes(draw):
    random = np.random.default_rng(draw(st.integers(0, 9999)))
    shape = draw(st.integers(1, 9)), draw(st.integers(1, 9))
    mask = random.random(shape) < draw(st.sampled_from([1, 0.8]))
    features = features_of(random.normal(0, 3, (2, *shape)), mask)
    covariances = [np.diag(random.uniform(0.5, 4, 2)) + 0.3 for _ in range(3)]
    thresholds = draw(st.sampled_from([None, [THRESHOLD] * 3]))
    means = random.normal(0, 2, (3, 2))
    mixture = Mixture(means, covariances, [0.2, 0.3, 0.4], ("u", "v"), thresholds=thresholds)
    ids = random.integers(0 if thresholds else 1, 4, shape) * mask
    return features, mixture, Labels(ids, mask)


def energy(features, mixture, ids, beta):
    pixels = np.moveaxis(features.data, 0, -1)
    normals = [multivariate_normal(*each) for each in zip(mixture.means, mixture.covariances)]
    costs = np.array(
        [-np.log(w) - n.logpdf(pixels).reshape(ids.shape) for w, n in zip(mixture.weights, normals)]
    )
    at_threshold = np.array(
        [THRESHOLD / 2 - np.log(w) - n.logpdf(n.mean) for w, n in zip(mixture.weights, normals)]
    )
    costs = np.concatenate([[at_threshold[costs.argmin(axis=0)]], costs])
    total = np.take_along_axis(costs, ids[None], 0)[0][features.mask].sum()
    valid = set(map(tuple, np.argwhere(features.mask)))
    for y, x in valid:
        for other in ((y, x + 1), (y + 1, x - 1), (y + 1, x), (y + 1, x + 1)):
            total += beta * (other in valid and ids[y, x] != ids[other])
    return total


@given(scenes(), st.floats(0, 4))
def test_icm_never_raises_its_energy(scene, beta):
    features, mixture, start = scene
    steps = [start] + [nodes.mrf_map(*scene, beta=beta, rounds=n) for n in range(1, 5)]
    assert (np.diff([energy(features, mixture, step.ids, beta) for step in steps]) < 1e-4).all()


@given(scenes(), st.floats(0, 4), st.data())
def test_icm_ends_where_no_single_pixel_can_improve(scene, beta, data):
    features, mixture, _ = scene
    ids = nodes.mrf_map(*scene, beta=beta, rounds=200).ids
    pixel = tuple(data.draw(st.integers(0, size - 1)) for size in ids.shape)
    for label in range(mixture.thresholds is None, 4):
        changed = ids.copy()
        changed[pixel] = label
        assert (
            energy(features, mixture, changed, beta) >= energy(features, mixture, ids, beta) - 1e-3
        )


def test_map_absorbs_a_mild_outlier_and_keeps_an_extreme_one():
    data = np.zeros((1, 7, 12))
    data[0, 3, 3], data[0, 3, 8] = 3, 30
    mixture = Mixture([[0]], [[[1]]], [0.9], ("u",), thresholds=[5])
    assert nodes.classify(features_of(data), mixture).rejected.sum() == 2
    assert np.argwhere(nodes.mrf_map(features_of(data), mixture).rejected).tolist() == [[3, 8]]


@given(scenes(), st.floats(0, 10))
def test_growing_fills_the_rejected_area_with_new_connected_regions(scene, threshold):
    features, _, labels = scene
    grown = nodes.restricted_growing(features, labels, threshold=threshold).ids
    assert ((grown > 0) == labels.mask).all()
    assert (grown == labels.ids)[labels.ids > 0].all()
    for new in np.unique(grown[labels.rejected]):
        assert new > labels.highest
        assert scipy.ndimage.label(grown == new)[1] == 1


def test_growing_follows_its_threshold():
    features, labels = features_of(np.array([[[0, 9, 10, 30, 31]]])), Labels([[1, 0, 0, 0, 0]])
    assert nodes.restricted_growing(features, labels, threshold=5).ids.tolist() == [[1, 2, 2, 3, 3]]
    assert nodes.restricted_growing(features, labels, threshold=25).ids.tolist() == [
        [1, 2, 2, 2, 2]
    ]


def pieces_by_scipy(ids):
    return sum((scipy.ndimage.label(ids == k)[0] + 1000 * k) * (ids == k) for k in range(1, 4))


@given(scenes())
def test_connected_regions_agree_with_scipy(scene):
    assert same_partition(nodes.connected_regions(scene[2]).ids, pieces_by_scipy(scene[2].ids))


@given(scenes(), st.integers(0, 8), st.booleans())
def test_no_small_region_is_left_unless_it_is_an_island(scene, least, by_features):
    features, _, labels = scene
    ids = nodes.remove_small_regions(
        labels, features if by_features else None, min_pixels=least
    ).ids
    before, after = pieces_by_scipy(labels.ids), pieces_by_scipy(ids)
    assert ((ids == 0) == (labels.ids == 0)).all()
    assert (ids == labels.ids)[np.bincount(before.ravel())[before] >= least].all()
    for piece in (after == each for each in np.unique(after[ids > 0])):
        assert piece.sum() >= least or not ids[scipy.ndimage.binary_dilation(piece) & ~piece].any()


def test_a_small_region_joins_the_nearest_colour():
    labels, features = Labels([[1, 1, 1, 2, 3, 3]]), features_of(np.array([[[0, 0, 0, 8, 9, 9]]]))
    assert nodes.remove_small_regions(labels, features, min_pixels=2).ids.tolist() == [
        [1, 1, 1, 3, 3, 3]
    ]
