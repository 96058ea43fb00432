import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage

from flowseg import nodes
from flowseg.nodes.jseg.j_image import j_image
from flowseg.values import Labels, Mixture
from tests.helpers import features_of, same_partition, samples_of, seeds


def test_a_peer_group_smooths_noise_and_keeps_an_edge():
    step = np.where(np.arange(20) < 10, 0, 50) + np.zeros((1, 20, 1))
    noise = np.random.default_rng(0).normal(0, 1, step.shape)
    assert (
        nodes.peer_group_filter(features_of(step + noise)).features.data - step
    ).std() < 0.8 * noise.std()


def test_regions_with_near_class_histograms_merge():
    classes, regions = Labels([[1, 2, 1, 2, 1, 2, 3, 3]]), Labels([[1, 1, 2, 2, 3, 3, 4, 4]])
    assert same_partition(nodes.merge_by_histogram(regions, classes).ids, [[1] * 6 + [2] * 2])


@given(seeds, st.integers(0, 2), st.integers(1, 14), st.integers(1, 22))
def test_j_counts_only_the_places_in_the_picture_and_the_pixels_region(seed, scale, height, width):
    classes, regions = np.random.default_rng(seed).integers(0, 3, (2, height, width))
    disc = np.argwhere(np.hypot(*np.ogrid[-4:5, -4:5]) < 4.5) - 4
    expected = np.zeros((height, width))
    for pixel in np.argwhere(regions):
        places = pixel + disc * 2**scale
        places = places[((places >= 0) & (places < (height, width))).all(axis=1)]
        places = places[regions[*places.T] == regions[*pixel]]
        members = [places[classes[*places.T] == k] for k in np.unique(classes[*places.T])]
        scatters = (np.square(part - part.mean(axis=0)).sum() for part in (places, *members))
        total, *within = (scatter / 4**scale for scatter in scatters)
        expected[*pixel] = (total - sum(within)) / max(sum(within), 1)
    assert j_image(Labels(classes), Labels(regions), scale) == pytest.approx(expected, abs=1e-3)


@given(seeds)
def test_peers_are_those_before_fishers_best_split(seed):
    random = np.random.default_rng(seed)
    data, mask = random.normal(0, 10, (3, 5, 19)), random.random((5, 19)) < 0.9
    smoothed = nodes.peer_group_filter(features_of(data, mask))
    for y, x in np.argwhere(mask):
        window = np.s_[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        around = data[:, *window][:, mask[window]].T
        distances = np.linalg.norm(around - data[:, y, x], axis=1)
        order, criteria = np.argsort(distances), [0]
        for size in range(1, len(around)):
            near, far = np.split(distances[order], [size])
            within = near.var() * len(near) + far.var() * len(far)
            criteria.append((far.mean() - near.mean()) ** 2 / (within + 1e-6))
        peers = order[: np.argmax(criteria) or 1]
        assert smoothed.features.data[:, y, x] == pytest.approx(around[peers].mean(0), abs=1e-3)
        assert smoothed.roughness.data[0, y, x] == pytest.approx(distances[peers[-1]], abs=1e-3)


@given(seeds)
def test_centres_merge_as_in_centroid_linkage(seed):
    points = np.random.default_rng(seed).uniform(0, 60, (30, 3))
    samples = samples_of(points)
    merged = nodes.merge_centres(samples, Mixture.of_centres(points, samples.channels))
    clusters = {index: [index] for index in range(30)}
    for step, (one, other, distance, _) in enumerate(linkage(points, "centroid")):
        if distance >= 12:
            break
        clusters[30 + step] = clusters.pop(one) + clusters.pop(other)
    centres = np.array([points[members].mean(axis=0) for members in clusters.values()])
    nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
    expected = [points[nearest == k].mean(axis=0) for k in np.unique(nearest)]
    assert np.sort(merged.means, axis=0) == pytest.approx(np.sort(expected, axis=0))
