import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from flowseg import nodes
from tests.helpers import blobs, features_of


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
