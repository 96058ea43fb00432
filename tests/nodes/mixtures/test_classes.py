import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from flowseg import nodes
from flowseg.errors import InputError
from flowseg.values import Features, Seeds
from tests.helpers import blobs, same_partition, samples_of


@given(st.integers(0, 200), st.integers(1, 5))
def test_kmeans_agrees_with_scikit_learn_from_the_same_seeds(seed, channels):
    samples, seeds = blobs(seed, channels)
    theirs = KMeans(4, init=seeds.points.copy(), n_init=1, tol=0)
    theirs.fit(samples.points, sample_weight=samples.counts)
    ours = nodes.kmeans(samples, seeds, tolerance=0, rounds=300)
    assert ours.converged
    np.testing.assert_allclose(ours.means, theirs.cluster_centers_, atol=1e-6)


@given(st.integers(0, 200))
def test_no_round_of_kmeans_raises_the_sum_of_squares(seed):
    samples, seeds = blobs(seed, 2)
    steps = [seeds.points] + [nodes.kmeans(samples, seeds, rounds=n).means for n in range(1, 6)]
    costs = [samples.counts @ cdist(samples.points, means).min(axis=1) ** 2 for means in steps]
    assert (np.diff(costs) < 1e-6).all()


def test_two_colours_with_four_seeds_give_two_classes_with_their_own_statistics():
    samples = samples_of([[0, 0], [50, 50]], [30, 10])
    seeds = Seeds([[-90, 0], [1, 1], [200, 0], [49, 49]], np.ones(4), samples.channels)
    mixture = nodes.bayes(samples, nodes.kmeans(samples, seeds))
    assert mixture.means.tolist() == [[0, 0], [50, 50]]
    assert mixture.weights.tolist() == [0.75, 0.25]


def test_seeds_in_separate_planes_are_refused_with_the_mend():
    seeds = Seeds([[0, 0]], [1], ("u", "v"), [[True, False]])
    with pytest.raises(InputError, match="synthesise_3d"):
        nodes.kmeans(samples_of([[0, 0]]), seeds)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_kmeans_does_not_depend_on_the_scale_of_the_counts(scale):
    samples, seeds = blobs(0, 2)
    scaled = nodes.kmeans(samples.replace(counts=scale * samples.counts), seeds)
    np.testing.assert_allclose(scaled.means, nodes.kmeans(samples, seeds).means)


def test_a_spectrum_of_over_a_thousand_channels_is_clustered():
    truth = np.arange(12).reshape(3, 4) % 2
    data = truth + np.random.default_rng(0).normal(0, 0.01, (1001, 3, 4))
    features = Features(data, tuple(f"band {n}" for n in range(1001)), (0.01,) * 1001)
    samples = nodes.sample_pixels(features)
    mixture = nodes.kmeans(samples, nodes.kmeans_plus_plus(samples, count=2))
    assert same_partition(nodes.classify(features, mixture).ids, truth)


def test_kmeans_plus_plus_draws_by_count_and_squared_distance():
    samples = samples_of([[0], [1], [3]], [1e9, 9, 1])
    second = [nodes.kmeans_plus_plus(samples, count=2, seed=s).points[1, 0] for s in range(400)]
    assert np.mean(np.array(second) == 3) == pytest.approx(0.5, abs=0.08)
    assert len(nodes.kmeans_plus_plus(samples, count=10)) == 3
