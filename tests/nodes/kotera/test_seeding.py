import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist, pdist

from flowseg import nodes
from flowseg.values import Density, Plane, Samples, Seeds
from tests.helpers import samples_of

LAB = ("L", "a", "b")
clouds = arrays(float, st.tuples(st.integers(1, 30), st.just(2)), elements=st.floats(-60, 60))


def grid_points(plane):
    return np.stack(np.meshgrid(*plane.axes(), indexing="ij"), axis=-1)


def equation_8(points, at, h):
    squares = np.square((at[..., None, :] - points) / h).sum(axis=-1)
    return np.exp(-squares / 2).mean(axis=-1) / (2 * np.pi * h * h)


def density_of(heights):
    heights = np.asarray(heights, float)
    plane = Plane(heights / heights.sum(), ("u", "v"), (0.0, 0.0), (1.0, 1.0), 1.0)
    return Density((plane,), ("u", "v"), 1000.0)


@given(clouds, st.floats(2, 8), st.booleans())
def test_parzen_density_is_equation_8(points, h, direct):
    samples = samples_of(points, resolution=1.0)
    (plane,) = nodes.parzen_density(samples, bandwidth=h, direct=direct).planes
    expected = equation_8(points, grid_points(plane), h)
    assert np.abs(plane.heights - expected).max() < (1e-4 if direct else 0.05) * expected.max()


def test_the_papers_window_narrows_with_the_root_of_the_pixel_count():
    density = nodes.parzen_density(samples_of([[0, 0], [9, 9]], [300, 100]), h1=60)
    assert density.planes[0].bandwidth == pytest.approx(3)


@pytest.mark.parametrize("node", [nodes.parzen_density, nodes.particle_density])
def test_the_default_window_follows_the_gamut(node):
    points = np.random.default_rng(0).normal(size=(200, 2))
    narrow, wide = (node(samples_of(points * size)).planes[0].bandwidth for size in (10, 30))
    assert wide == pytest.approx(3 * narrow)


def test_particles_are_bi_level_dots_under_a_gaussian():
    points = np.array([[0, 0], [5, 1], [-9, 12]])
    samples = samples_of(points, [1, 50, 9000], resolution=1.0)
    (plane,) = nodes.particle_density(samples, bandwidth=4, particles=None).planes
    expected = equation_8(points, grid_points(plane), 4)
    assert np.abs(plane.heights - expected).max() < 0.02 * expected.max()


def test_particles_do_not_depend_on_the_size_of_the_image():
    random = np.random.default_rng(0)
    points, counts = random.normal(0, 20, (3000, 2)), random.integers(1, 40, 3000)
    small, large = (nodes.particle_density(samples_of(points, counts * n, 1.0)) for n in (1, 16))
    assert small.planes == large.planes


def test_cielab_has_the_papers_three_planes():
    density = nodes.parzen_density(Samples([[50, 1, 2]], [1], LAB, (1, 1, 1)))
    assert [plane.channels for plane in density.planes] == [("a", "b"), ("a", "L"), ("b", "L")]


@given(st.integers(0, 1000))
def test_peaks_are_the_maxima_of_a_3_by_3_mask(seed):
    heights = np.random.default_rng(seed).random((9, 13))
    expected = np.argwhere(heights == scipy.ndimage.maximum_filter(heights, 3, mode="constant"))
    found = nodes.find_peaks(density_of(heights), floor=0).points
    assert sorted(found.tolist()) == expected.tolist()


def test_a_plateau_is_one_peak_and_a_shelf_is_none():
    heights = np.zeros((12, 12))
    heights[1:4, 1:6] = heights[7:10, 1:9] = 1
    heights[8, 9] = 2
    assert nodes.find_peaks(density_of(heights)).points.tolist() == [[8, 9], [2, 3]]


def test_a_low_peak_is_kept_only_far_from_the_others():
    heights = np.zeros((3, 70))
    heights[1, [5, 20, 60]] = 100, 1, 1
    assert nodes.find_peaks(density_of(heights)).points[:, 1].tolist() == [5, 60]
    assert len(nodes.find_peaks(density_of(heights), rare_distance=None)) == 1


@given(clouds, st.floats(0.1, 40))
def test_merged_peaks_are_apart_and_stand_for_all(points, distance):
    seeds = Seeds(points, np.arange(len(points)) + 1, ("u", "v"))
    merged = nodes.merge_peaks(seeds, min_distance=distance)
    assert (pdist(merged.points) >= distance).all()
    assert cdist(points, merged.points).min(axis=1).max() <= distance + 1e-9
    assert merged.weights.sum() == seeds.weights.sum()
    assert merged.points[0].tolist() == points[-1].tolist()


def planar_seeds(*rows):
    points = np.array(rows, float)
    return Seeds(np.nan_to_num(points), np.ones(len(rows)), LAB, ~np.isnan(points))


def test_synthesis_is_the_union_in_equation_14():
    seeds = planar_seeds(
        (None, 10, 40), (None, -50, -20), (30, 12, None), (80, None, 37), (55, 90, None)
    )
    strict = nodes.synthesise_3d(seeds, keep_unmatched=False)
    assert strict.points.tolist() == [[30, 10, 40], [80, 10, 40]]
    assert nodes.synthesise_3d(seeds).points.tolist()[2:] == [[80, -50, -20]]


def test_synthesis_drops_couples_in_empty_space():
    seeds = planar_seeds((None, 0, 0), (None, 0, 80), (10, 0, None), (90, 0, None))
    samples = Samples([[10, 0, 0], [90, 0, 80]], [9000, 10], LAB, (1, 1, 1))
    assert len(nodes.synthesise_3d(seeds)) == 4
    assert nodes.synthesise_3d(seeds, samples).points.tolist() == samples.points.tolist()


def test_box_seeds_are_the_centroids_of_the_fullest_boxes():
    samples = samples_of([[0, 0], [10, 20], [100, 100], [100, 0]], [3, 1, 2, 1])
    assert nodes.box_seeds(samples, count=2).points.tolist() == [[2.5, 5], [100, 100]]
