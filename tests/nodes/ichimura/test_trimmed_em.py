import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from scipy.stats import chi2, multivariate_normal
from sklearn.mixture import GaussianMixture

from flowseg import nodes
from flowseg.nodes.ichimura.robust_fit import TrimmedEM
from flowseg.values import Mixture, Seeds
from tests.helpers import features_of, samples_of


def mahalanobis(points, mean, covariance):
    offsets = points - mean
    return (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)


def moments(points):
    return points.mean(axis=0), np.atleast_2d(np.cov(points.T, bias=True))


def naive_round(points, mixture, alpha, reject):
    """Eq. 6 to 13, as printed."""
    n = points.shape[1]
    components = list(zip(mixture.weights, mixture.means, mixture.covariances))
    z = np.argmax([w * multivariate_normal(m, v).pdf(points) for w, m, v in components], axis=0)
    for j, (_, mean, covariance) in enumerate(components):
        members = points[z == j]
        order = np.argsort(mahalanobis(members, mean, covariance))
        subset = members[order[: math.ceil(alpha * len(members))]]
        mean, covariance = moments(subset)
        if alpha < 1:
            covariance *= mahalanobis(subset, mean, covariance).max() / chi2.ppf(alpha, n)
        if reject:
            members = members[mahalanobis(members, mean, covariance) < chi2.ppf(0.975, n)]
        yield len(members) / len(points), *moments(members)


@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from([0.3, 0.5, 0.8, 1]), st.booleans())
def test_one_round_is_equations_6_to_13(seed, channels, alpha, reject):
    random = np.random.default_rng(seed)
    means = 5.0 * np.arange(3)[:, None] + random.normal(size=(3, channels))
    points = np.concatenate([mean + random.standard_t(4, (200, channels)) for mean in means])
    samples = samples_of(points, resolution=1e-5)
    covariances = [size * np.eye(channels) for size in (4, 6, 9)]
    start = Mixture(means, covariances, [0.2, 0.3, 0.5], samples.channels)
    fit = TrimmedEM(samples, alpha, reject, rounds=1).fit(start)
    expected = zip(*naive_round(points, start, alpha, reject))
    for found, wanted in zip((fit.weights, fit.means, fit.covariances), expected):
        np.testing.assert_allclose(found, wanted, atol=1e-6)


@given(st.integers(0, 999))
def test_a_count_is_the_same_as_repeating_the_point(seed):
    random = np.random.default_rng(seed)
    points, counts = random.standard_t(3, (150, 2)), random.integers(1, 6, 150)
    counted, repeated = (
        nodes.trimmed_em(samples, components=1).mixture
        for samples in (samples_of(points, counts), samples_of(points.repeat(counts, axis=0)))
    )
    np.testing.assert_allclose(counted.covariances, repeated.covariances, atol=1e-9)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


CLEAN = {
    "one channel": (lambda noise: 20 * noise[:, :1], 1),
    "colours": (lambda noise: noise @ [[9, 2, 0], [0, 6, 1], [0, 0, 4]], 1),
    "greys": (lambda noise: noise[:, :1] * [12, 0, 0], 1),
    "greys in RGB": (lambda noise: noise[:, :1] * [12, 12, 12], 1),
    "tight normals": (lambda noise: unit([0.3, 0.2, -1] + 0.04 * noise), 0.01),
    "loose normals": (lambda noise: unit([0.3, 0.2, -1] + 0.15 * noise), 0.01),
}


@pytest.mark.parametrize("kind", CLEAN)
@pytest.mark.parametrize("sampler", [nodes.tabulate, nodes.sample_pixels])
def test_clean_gaussian_points_lose_2_to_3_percent(kind, sampler):
    shape, resolution = CLEAN[kind]
    points = shape(np.random.default_rng(0).normal(size=(40_000, 3)))
    features = features_of(points.T.reshape(-1, 200, 200), resolution=resolution)
    options = {"count": 40_000} if sampler is nodes.sample_pixels else {}
    mixture = nodes.trimmed_em(sampler(features, **options)).mixture
    assert len(mixture) == 1
    assert 0.02 <= nodes.classify(features, mixture).rejected.mean() <= 0.03


@pytest.mark.parametrize("seed", range(5))
def test_gross_outliers_to_one_side_move_plain_em_but_not_the_trimmed(seed):
    random = np.random.default_rng(seed)
    planted = np.array([[0, 0, 0], [10, 0, 0], [0, 10, 0]])
    inliers = (planted[:, None] + random.normal(size=(3, 4000, 3))).reshape(-1, 3)
    points = np.concatenate([inliers, random.uniform([15, -20, -20], [60, 30, 20], (3000, 3))])

    def worst_miss(means):
        return cdist(planted, means).min(axis=1).max()

    assert worst_miss(nodes.trimmed_em(samples_of(points), components=3).mixture.means) < 0.1
    assert worst_miss(GaussianMixture(3, random_state=0).fit(points).means_) > 0.1


def planted_scene(count, seed):
    random = np.random.default_rng([count, seed])
    while pdist(centres := random.uniform(10, 90, (count, 3))).min() < 25:
        pass
    shares = random.uniform(1, 2.5, count) if seed % 2 else np.ones(count)
    sizes = (9000 * shares / shares.sum()).astype(int)
    blobs = [
        random.normal(centre, random.uniform(1.5, 3, 3), (n, 3))
        for centre, n in zip(centres, sizes)
    ]
    return samples_of(np.concatenate([*blobs, random.uniform(0, 100, (1000, 3))]), resolution=1)


def test_the_number_of_components_is_right_in_nine_trials_of_ten():
    trials = [(count, seed) for count in range(2, 9) for seed in range(10)]
    right = [len(nodes.trimmed_em(planted_scene(*trial)).mixture) == trial[0] for trial in trials]
    assert np.mean(right) >= 0.9


def test_the_curve_levels_off_at_the_noise_and_saturation_stops_there():
    mixture, curve = nodes.trimmed_em(planted_scene(3, 1), criterion="saturation")
    assert curve.components.tolist() == list(range(1, 11))
    assert curve.outliers[2] == pytest.approx(0.12, abs=0.02)
    assert np.ptp(curve.outliers[curve.chosen - 1 :][:4]) <= 0.03
    assert len(mixture) <= curve.chosen


def test_seeds_decide_the_number_the_order_and_the_channels():
    samples = samples_of([[0, 7], [50, 7], [90, 7]], [5, 5, 5], 1)
    mixture = nodes.trimmed_em(samples, Seeds([[88], [1], [47]], np.ones(3), ("u",))).mixture
    assert mixture.means.tolist() == [[90], [0], [50]]


def test_without_rejection_every_point_has_a_class():
    mixture = nodes.trimmed_em(planted_scene(3, 0), reject=False).mixture
    assert mixture.thresholds is None
    assert mixture.weights.sum() == pytest.approx(1)
