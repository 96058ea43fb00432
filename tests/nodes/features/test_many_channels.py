"""Reducing, joining and averaging features, as those of a backbone need."""

import numpy as np
import PIL.Image
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

import flowseg
from flowseg import nodes
from flowseg.errors import InputError
from flowseg.files import read_model
from flowseg.kernels.products import dots, product
from flowseg.values import Features, Labels
from tests.helpers import (
    BLUE,
    GREEN,
    RED,
    features_of,
    noisy,
    same_partition,
    seeds,
    segment,
    stripes,
)

sides = st.integers(1, 9)


def wide(data, mask=None):
    return Features(data, tuple(f"c{index}" for index in range(len(data))), (1,) * len(data), mask)


def enlarged_by_pillow(planes, shape):
    pictures = (PIL.Image.fromarray(np.float32(plane)) for plane in planes)
    return np.array([each.resize(shape[::-1], PIL.Image.Resampling.BILINEAR) for each in pictures])


@given(seeds, st.integers(0, 3000), st.integers(0, 40), st.integers(0, 70))
def test_products_are_numpys(seed, many, few, length):
    random = np.random.default_rng(seed)
    one, other = random.normal(size=(many, length)), random.normal(size=(few, length))
    for found in (dots(other, one), product(other, one.T)):
        np.testing.assert_allclose(found, other @ one.T, atol=1e-4)


@given(seeds)
def test_principal_components_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.normal(size=(100, 100))).Q * 0.7 ** np.arange(100)
    data = (axes @ random.normal(size=(100, 1200)) + 3).reshape(100, 30, 40)
    mask = random.random((30, 40)) < 0.8
    found = nodes.principal_components(wide(np.where(mask, data, np.nan), mask), count=5)
    expected = PCA(5, svd_solver="full").fit_transform(data[:, mask].T)
    np.testing.assert_allclose(found.data[:, mask].T, expected, atol=1e-3)


@pytest.mark.parametrize("basis", [("0 0", "1 0"), ("0 0 0", "1 x 0"), ("0 0 0", "1 nan 0")])
def test_a_basis_that_does_not_fit_is_refused(basis):
    with pytest.raises(InputError, match="basis"):
        nodes.principal_components(features_of(np.ones((3, 2, 2))), basis=basis)


def test_a_model_holds_components_that_mean_the_same_in_every_picture():
    pipeline = flowseg.load("colours").add("components", "principal_components", features="lab")
    pipeline = pipeline.set("prefilter", features="components").set("components", count=2)
    pairs = [(RED, GREEN), (BLUE, RED), (GREEN, BLUE)]
    pictures = [noisy(stripes(*pair), 1) for pair in pairs]
    flowseg.fit(pipeline, pictures, "model.json", classes=3)
    model = read_model("model.json")
    labels = [segment("apply-model", picture, model=model)[0, [0, -1]] for picture in pictures]
    (red, green), (blue, red_again), (green_again, blue_again) = labels
    assert (red, green, blue) == (red_again, green_again, blue_again)
    assert {red, green, blue} == {1, 2, 3}


@given(seeds, sides, sides, st.booleans())
def test_joining_enlarges_the_coarser_as_pillow_does(seed, height, width, is_first):
    random = np.random.default_rng(seed)
    fine = features_of(random.random((1, 20, 31)), resolution=2)
    coarse = features_of(random.random((2, height, width)), resolution=0.5)
    large = enlarged_by_pillow(coarse.data, fine.shape)
    if is_first:
        joined = nodes.join_features(coarse, fine, first_weight=3)
        assert joined.channels == ("u", "v", "u_2")
        np.testing.assert_allclose(joined.data, [*3 * large, *fine.data / 4], atol=1e-4)
    else:
        joined = nodes.join_features(fine, coarse, second_weight=3)
        assert joined.resolution == (2, 2, 2)
        np.testing.assert_allclose(joined.data, [*fine.data, *12 * large], atol=1e-4)


def test_a_masked_patch_is_not_blended_in():
    coarse = features_of(np.float32([[[5, np.nan, np.nan]]]), np.array([[True, False, False]]))
    joined = nodes.join_features(features_of(np.zeros((1, 2, 12))), coarse)
    assert joined.valid[0].tolist() == [True] * 6 + [False] * 6
    np.testing.assert_allclose(joined.data[1, :, :6], 5, rtol=1e-5)
    means = nodes.region_means(Labels(np.ones((2, 12), int)), coarse)
    np.testing.assert_allclose(means.rows, [[0], [0.05]], rtol=1e-5)


def test_hundreds_of_channels_are_not_enlarged():
    with pytest.raises(InputError, match="principal_components"):
        nodes.join_features(features_of(np.zeros((1, 9, 9))), wide(np.zeros((384, 2, 2))))


@given(seeds, sides, sides)
def test_region_means_are_those_of_the_enlarged_features(seed, height, width):
    random = np.random.default_rng(seed)
    coarse = features_of(random.random((3, height, width)), resolution=0.01)
    ids = random.integers(0, 5, (20, 31))
    large = enlarged_by_pillow(coarse.data, ids.shape)
    expected = [large[:, ids == k].mean(axis=1) for k in range(1, 5)]
    np.testing.assert_allclose(
        nodes.region_means(Labels(ids), coarse).rows[1:], expected, atol=1e-5
    )


@given(seeds, st.floats(0.1, 1))
def test_gathering_is_a_step_of_the_random_walk(seed, reach):
    data = np.random.default_rng(seed).normal(50, 9, (3, 20, 30))
    points = data.reshape(3, -1).T
    squares = scipy.spatial.distance.cdist(points, points, "sqeuclidean")
    chances = scipy.special.softmax(-squares / (2 * reach**2 * points.var(axis=0).sum()), axis=1)
    gathered = nodes.gather_alike(features_of(data), reach=reach)
    np.testing.assert_allclose(gathered.planar.T, chances @ points, atol=0.01)


@given(seeds, st.integers(0, 3), st.sampled_from([0, 50]))
def test_components_keep_all_distances_in_features_of_low_rank(seed, rank, offset):
    random = np.random.default_rng(seed)
    spreads = np.array([20, 2, 0.5])[:rank]
    axes = np.linalg.qr(random.normal(size=(6, 6))).Q[:, :rank] * spreads
    planar = axes @ random.normal(size=(rank, 40)) + offset
    found = nodes.principal_components(features_of(planar.reshape(6, 5, 8))).planar
    distances = scipy.spatial.distance.pdist
    np.testing.assert_allclose(distances(found.T), distances(planar.T), atol=0.01)


@pytest.mark.parametrize("name", ["colours", "ichimura"])
def test_twenty_channels_can_be_clustered_from_drawn_pixels(name):
    random = np.random.default_rng(0)
    truth = np.tile(np.arange(60) // 20, (30, 1))
    data = random.normal(0, 30, (20, 3))[:, truth] + random.normal(0, 1, (20, 30, 60))
    pipeline = flowseg.load(name).extend({"inputs": {"cube": "Features"}})
    pipeline = pipeline.swap("samples", "sample_pixels", features="cube")
    labels = pipeline.set("classify", features="cube").run(cube=wide(data), classes=3)["labels"]
    kept = labels.ids > 0
    assert kept.mean() > 0.8
    assert same_partition(labels.ids[kept], truth[kept])
