import numpy as np
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from flowseg import nodes
from flowseg.values import Labels, Mixture
from tests.helpers import features_of
from tests.nodes.scenes import THRESHOLD, scenes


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
