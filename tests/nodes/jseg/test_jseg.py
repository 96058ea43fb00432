import numpy as np
import pytest
from hypothesis import given

from flowseg import nodes
from flowseg.nodes.jseg.j_image import j_image
from flowseg.values import Labels
from tests.helpers import features_of, same_partition, seeds


@given(seeds)
def test_j_is_between_over_within_scatter(seed):
    classes = np.random.default_rng(seed).integers(1, 4, (9, 9))
    places = np.argwhere(np.hypot(*np.ogrid[-4:5, -4:5]) < 4.5)
    members = [places[classes[*places.T] == k] for k in (1, 2, 3)]
    total, *within = (np.square(part - part.mean(axis=0)).sum() for part in (places, *members))
    j = j_image(Labels(classes), Labels(np.ones((9, 9), int)), 0)[4, 4]
    assert j == pytest.approx((total - sum(within)) / sum(within), abs=1e-6)


def test_a_peer_group_smooths_noise_and_keeps_an_edge():
    step = np.where(np.arange(20) < 10, 0, 50) + np.zeros((1, 20, 1))
    noise = np.random.default_rng(0).normal(0, 1, step.shape)
    assert (
        nodes.peer_group_filter(features_of(step + noise)).features.data - step
    ).std() < 0.8 * noise.std()


def test_regions_with_near_class_histograms_merge():
    classes, regions = Labels([[1, 2, 1, 2, 1, 2, 3, 3]]), Labels([[1, 1, 2, 2, 3, 3, 4, 4]])
    assert same_partition(nodes.merge_by_histogram(regions, classes).ids, [[1] * 6 + [2] * 2])
