import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.color import rgb2lab

from flowseg import nodes
from flowseg.base import srgb
from flowseg.values import Image
from tests.helpers import BLACK, RED, WHITE, features_of, planes, seeds, stripes

PREFILTERS = [nodes.gaussian_prefilter, nodes.median_prefilter, nodes.bilateral_prefilter]


def lab_of(pixels):
    return nodes.to_lab(Image.from_array(pixels))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_cielab_agrees_with_scikit_image(dtype):
    levels = np.linspace(0, np.iinfo(dtype).max, 64).astype(dtype)
    cube = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(512, 512, 3)
    ours = np.moveaxis(lab_of(cube).data, 0, -1)
    assert np.linalg.norm(ours - rgb2lab(cube), axis=2).max() < 0.02


def test_greys_are_exactly_neutral():
    assert not lab_of(np.arange(256, dtype=np.uint8)[None]).data[1:].any()


@given(arrays(np.uint8, (3, 4, 3)))
def test_cielab_converts_back(pixels):
    assert (srgb.from_lab(np.moveaxis(lab_of(pixels).data, 0, -1)) == pixels).all()


@given(planes, st.floats(0.3, 5))
def test_gaussian_agrees_with_scipy(data, sigma):
    expected = scipy.ndimage.gaussian_filter(data, (0, sigma, sigma))
    found = nodes.gaussian_prefilter(features_of(data), sigma=sigma).data
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("prefilter", PREFILTERS)
def test_a_flat_cut_out_stays_flat(prefilter):
    mask = np.random.default_rng(0).random((20, 20)) < 0.4
    filtered = prefilter(features_of(np.where(mask, 40, 55)[None], mask))
    np.testing.assert_allclose(filtered.data[0][mask], 40, atol=1e-4)


@pytest.mark.parametrize("masked", [False, True])
def test_median_agrees_with_scipy_away_from_the_edges(masked):
    data = np.random.default_rng(0).normal(size=(2, 400, 300)).astype(np.float32)
    median, rows, columns = scipy.ndimage.median_filter, (1, 1, 5), (1, 5, 1)
    expected = (median(median(data, rows), columns) + median(median(data, columns), rows)) / 2
    found = nodes.median_prefilter(features_of(data, np.ones((400, 300)) if masked else None))
    assert (found.data == expected)[:, 2:-2, 2:-2].all()


def test_median_keeps_corners_and_thin_ink():
    picture = stripes(WHITE, width=30)
    picture[3:9, 3:9], picture[12, :] = (235, 235, 235), BLACK
    assert nodes.median_prefilter(lab_of(picture)) == lab_of(picture)


@pytest.mark.parametrize("prefilter", PREFILTERS)
@given(planes, seeds)
def test_a_prefilter_turns_with_the_picture(prefilter, data, seed):
    mask = np.random.default_rng(seed).random(data.shape[1:]) < 0.8
    for features in (features_of(data), features_of(data, mask)):
        turned = prefilter(features.with_planes(lambda each: np.rot90(each, axes=(-2, -1))))
        differences = np.rot90(prefilter(features).data, axes=(1, 2)) - turned.data
        assert (abs(differences[:, turned.valid]) < 1e-3).all()


@pytest.mark.parametrize("share_masked", [0, 0.2])
def test_bilateral_agrees_with_its_formula(share_masked):
    random = np.random.default_rng(0)
    data, mask = random.normal(0, 4, (2, 400, 300)), random.random((400, 300)) >= share_masked
    expected = np.pad(np.where(mask, data, np.nan), ((0,), (2,), (2,)), constant_values=np.nan)
    for offsets in (((0, 1), (1, 0)), ((1, 1), (1, -1)), ((0, 2), (2, 0))):
        sums, total = expected.copy(), 1
        for offset in np.array(offsets):
            pair = np.array([np.roll(expected, way, (1, 2)) for way in (offset, -offset)])
            weight = np.fmax(1 - np.square(pair - expected).sum(axis=1).max(axis=0) / 10**2, 0)
            sums, total = sums + weight * np.nan_to_num(pair.sum(axis=0)), total + 2 * weight
        expected = sums / total
    features = features_of(data, mask if share_masked else None)
    found = nodes.bilateral_prefilter(features, contrast=10, grains=None).data
    np.testing.assert_allclose(found[:, mask], expected[:, 2:-2, 2:-2][:, mask], atol=1e-3)


def test_bilateral_keeps_the_faint_lines_of_a_clean_drawing():
    picture = stripes(WHITE, width=80, height=80)
    picture[40] = 235
    assert nodes.bilateral_prefilter(lab_of(picture)) == lab_of(picture)
    assert nodes.bilateral_prefilter(lab_of(picture), grains=None) != lab_of(picture)


def test_position_is_weighted_and_independent_of_size():
    for size in (10, 40):
        features = nodes.add_position(lab_of(stripes(RED, width=2 * size, height=size)), weight=0.5)
        assert features.select(["column", "row"]).data[:, size // 2, size].tolist() == [25, 12.5]
