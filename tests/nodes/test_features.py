import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.color import rgb2lab

from flowseg import nodes, srgb
from flowseg.errors import InputError
from flowseg.values import Image
from tests.helpers import BLACK, RED, WHITE, features_of, stripes

planes = arrays(
    np.float32,
    st.tuples(st.integers(1, 4), st.integers(1, 12), st.integers(1, 12)),
    elements=st.floats(-100, 100, width=32),
)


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


@pytest.mark.parametrize("prefilter", [nodes.gaussian_prefilter, nodes.median_prefilter])
def test_a_flat_cut_out_stays_flat(prefilter):
    mask = np.random.default_rng(0).random((20, 20)) < 0.4
    filtered = prefilter(features_of(np.where(mask, 40, 55)[None], mask))
    np.testing.assert_allclose(filtered.data[0][mask], 40, atol=1e-4)


@pytest.mark.parametrize("masked", [False, True])
def test_median_agrees_with_scipy_away_from_the_edges(masked):
    data = np.random.default_rng(0).normal(size=(2, 400, 300)).astype(np.float32)
    along_rows = scipy.ndimage.median_filter(data, (1, 1, 5))
    expected = scipy.ndimage.median_filter(along_rows, (1, 5, 1))
    found = nodes.median_prefilter(features_of(data, np.ones((400, 300)) if masked else None))
    assert (found.data == expected)[:, 2:-2, 2:-2].all()


def test_median_keeps_corners_and_thin_ink():
    picture = stripes(WHITE, width=30)
    picture[3:9, 3:9], picture[12, :] = (235, 235, 235), BLACK
    assert nodes.median_prefilter(lab_of(picture)) == lab_of(picture)


@given(planes, st.sampled_from([0.5, 1.0, 8.0]))
def test_tabulate_agrees_with_grouping_by_numpy(data, cell):
    mask = data[0] > -50
    samples = nodes.tabulate(features_of(data, mask), cell=cell)
    points = data[:, mask].T.astype(float)
    _, groups, counts = np.unique(
        np.rint(points / cell) + 0, axis=0, return_inverse=True, return_counts=True
    )
    means = [points[groups.ravel() == group].mean(axis=0) for group in range(len(counts))]
    assert samples.counts.tolist() == counts.tolist()
    np.testing.assert_allclose(samples.points, np.reshape(means, samples.points.shape), atol=1e-9)


def test_tabulate_outgrows_its_first_table():
    data = np.arange(150_000, dtype=np.float32).reshape(1, 300, 500)
    assert nodes.tabulate(features_of(data)).points.ravel().tolist() == data.ravel().tolist()


def test_a_missing_channel_is_named():
    with pytest.raises(InputError, match=r'channel "c" is needed.* only L, a, b'):
        nodes.tabulate(lab_of(stripes(RED)), channels=("a", "c"))


def test_munsell_against_the_renotation_chips(data):
    chips = np.genfromtxt(data / "munsell/renotation_srgb.csv", delimiter=",", names=True)
    image = Image.from_array(np.stack([chips["sR"], chips["sG"], chips["sB"]], axis=-1)[None])
    hue, value, chroma = nodes.to_munsell(image, polar=True).data[:, 0]
    assert np.abs(value - chips["V"]).mean() <= 0.08
    assert np.abs(chroma - chips["C"]).mean() <= 0.5
    assert np.abs((hue - chips["H"] + 50) % 100 - 50).mean() <= 2.0


def test_munsell_greys_have_no_chroma():
    munsell = nodes.to_munsell(Image(stripes(BLACK, WHITE, width=1, height=1)))
    np.testing.assert_allclose(munsell.data[:, 0], [[0, 10], [0, 0], [0, 0]], atol=1e-5)


def test_position_is_weighted_and_independent_of_size():
    for size in (10, 40):
        features = nodes.add_position(lab_of(stripes(RED, width=2 * size, height=size)), weight=0.5)
        assert features.select(["column", "row"]).data[:, size // 2, size].tolist() == [25, 12.5]
