import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from skimage.color import rgb2lab
from sklearn.cluster import KMeans

from flowseg import nodes
from flowseg.errors import InputError
from flowseg.values import Features, Image, Labels, Seeds
from tests.helpers import BLUE, RED, features_of, same_partition, samples_of, stripes


def blobs(seed, channels):
    random = np.random.default_rng(seed)
    centres = random.uniform(-8, 8, (4, channels))
    spread = random.uniform(0.5, 3, (4, 1, channels))
    points = (centres[:, None] + spread * random.normal(size=(4, 150, channels))).reshape(600, -1)
    samples = samples_of(points.astype(np.float32), random.integers(1, 9, 600))
    return samples, Seeds(samples.points[::150], np.ones(4), samples.channels)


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


@given(st.integers(0, 200), st.integers(1, 5))
def test_bayes_agrees_with_scipy_stats(seed, channels):
    samples, seeds = blobs(seed, channels)
    start = nodes.kmeans(samples, seeds, tolerance=0)
    classes = cdist(samples.points, start.means).argmin(axis=1)
    posteriors = []
    for index in range(len(start)):
        points, counts = samples.points[classes == index], samples.counts[classes == index]
        covariance = np.cov(points.T, aweights=counts, bias=True)
        normal = multivariate_normal(np.average(points, 0, counts), covariance)
        posteriors.append(np.log(counts.sum()) + normal.logpdf(samples.points))
    features = features_of(samples.points.T.reshape(channels, 20, 30))
    labels = nodes.classify(features, nodes.bayes(samples, start, rounds=1, floor=0.01))
    assert (labels.ids.ravel() == np.argmax(posteriors, axis=0) + 1).all()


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


@given(arrays(np.int32, (7, 9), elements=st.integers(0, 12)))
def test_renumber_keeps_the_partition_and_orders_it_by_size(ids):
    found = nodes.renumber(Labels(ids)).ids
    sizes = np.bincount(found.ravel())[1:]
    assert same_partition(ids, found)
    assert ((found == 0) == (ids == 0)).all()
    assert sizes.all()
    assert (np.diff(sizes) <= 0).all()


def test_the_class_table_measures_the_unmasked_area():
    picture = stripes(RED, RED, BLUE, BLUE, RED)
    ids = np.array([[1, 3, 3, 0, 0]]).repeat(12, axis=1).repeat(20, axis=0)
    labels = Labels(ids, np.broadcast_to(np.arange(60) < 48, ids.shape))
    red, mixed = nodes.class_table(labels, nodes.to_lab(Image(picture))).rows()
    assert (red["label"], red["pixels"], red["share"], red["hex"]) == (1, 240, 0.25, "#dc1e28")
    both = rgb2lab(np.array([RED, BLUE], np.uint8))
    assert [mixed[name] for name in "Lab"] == pytest.approx(both.mean(axis=0), abs=0.02)
    assert mixed["spread"] == pytest.approx(np.linalg.norm(both[0] - both[1]) / 2, abs=0.02)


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
