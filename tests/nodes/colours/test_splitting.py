from itertools import combinations, islice, pairwise

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from flowseg import nodes, toolkit
from flowseg.nodes.colours.perception import Perception
from flowseg.values import Samples
from tests.helpers import blobs, samples_of, seeds


@pytest.mark.parametrize("channels", [1, 3, 5])
@pytest.mark.parametrize("seed", range(5))
def test_splitting_fits_about_as_well_as_the_best_of_many_starts(seed, channels):
    samples, _ = blobs(seed, channels)
    for count, partition in enumerate(islice(toolkit.splits(samples), 4), 1):
        best = KMeans(count, n_init=20, random_state=0).fit(samples.points, None, samples.counts)
        assert len(partition.centres) == count
        assert 0.99 < partition.error / (best.inertia_ / samples.total) < 1.05


@given(st.sets(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=12), seeds)
def test_splitting_ends_with_a_class_for_each_point(points, seed):
    counts = 10 ** np.random.default_rng(seed).uniform(-3, 3, len(points))
    partitions = list(toolkit.splits(samples_of(sorted(points), counts)))
    assert all(finer.error < coarser.error for coarser, finer in pairwise(partitions))
    assert sorted(map(tuple, partitions[-1].centres.round(6))) == sorted(points)


@given(seeds)
def test_perception_can_be_undone_and_never_stretches(seed):
    points = np.random.default_rng(seed).uniform(-100, 100, (8, 3)) * np.tri(8, 3)
    perception = Perception.of(Samples.none(("L", "a", "b")), 0.3, 20)
    seen = perception.seen(points)
    np.testing.assert_allclose(perception.actual(seen), points, atol=1e-9)
    for one, other in combinations(range(8), 2):
        assert np.linalg.norm(seen[one] - seen[other]) <= np.linalg.norm(
            points[one] - points[other]
        )


def test_rare_colours_are_favoured_by_the_formula():
    random = np.random.default_rng(0)
    points, counts = random.normal(0, (20, 6, 6), (3000, 3)), random.uniform(1, 9, 3000)
    samples = samples_of(points[np.argsort(points[:, 0])], counts, resolution=1)
    distances = scipy.spatial.distance.cdist(samples.points, samples.points)
    commonness = np.maximum(1 - np.square(distances / 12), 0) ** 3 @ counts / counts.sum()
    covariance = np.cov(samples.points.T, aweights=counts, bias=True) + 12**2 * np.eye(3)
    usual = [np.average(samples.points, axis=0, weights=counts)]
    far = scipy.spatial.distance.cdist(
        samples.points, usual, "mahalanobis", VI=np.linalg.inv(covariance)
    )
    expected = counts * (commonness + 0.002) ** -0.4 * (1 + far[:, 0] ** 2) ** 0.75
    found = nodes.favour_rare(samples, power=0.4, least_share=0.002, oddness=1.5)
    assert found.total == pytest.approx(samples.total)
    # Commonness is counted from coarser cells.
    np.testing.assert_allclose(found.counts, expected * counts.sum() / expected.sum(), rtol=0.15)
