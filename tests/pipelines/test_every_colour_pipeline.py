"""What holds for each built-in pipeline that takes only a picture."""

import numpy as np
import pytest

import flowseg
from flowseg.base import threads
from flowseg.compose.catalogue import BUILT_IN
from flowseg.values import Image
from tests.helpers import RED, coffee, marked, noisy, segment, stripes

NAMES = [name for name in BUILT_IN if flowseg.load(name).spec.inputs == {"image": Image}]


@pytest.fixture(params=marked(NAMES), scope="module")
def pipeline(request):
    return flowseg.load(request.param)


@pytest.mark.parametrize(("height", "width"), [(1, 1), (1, 40), (40, 1), (50, 70)])
def test_one_flat_colour_is_one_class(pipeline, height, width):
    assert (segment(pipeline, stripes(RED, width=width, height=height)) == 1).all()


@pytest.mark.parametrize("sigma", [0.5, 2])
@pytest.mark.parametrize("colour", [(90, 140, 200), (128, 128, 128)])
def test_a_flat_colour_with_faint_noise_is_one_class(pipeline, colour, sigma):
    if pipeline.name == "ichimura-paper" and len(set(colour)) == 1:
        pytest.skip("the paper clusters on hue, which noise scatters all round a grey")
    labels = segment(pipeline, noisy(stripes(colour, width=160, height=120), sigma))
    assert labels.max() == 1
    assert (labels == 0).mean() <= 0.03


def test_a_flat_cut_out_is_one_class(pipeline):
    disc = np.hypot(*np.ogrid[-30:30, -40:40]) < 22
    picture = np.where(disc[..., None], (*RED, 255), 0).astype(np.uint8)
    assert (segment(pipeline, picture) == disc).all()


def test_everything_masked_is_all_zero(pipeline):
    assert not segment(pipeline, np.zeros((9, 9, 4), np.uint8)).any()


def test_hidden_colours_affect_nothing(pipeline):
    picture = coffee(4)
    mask = np.hypot(*np.ogrid[-50:50, -75:75]) < 45
    painted = np.where(mask[..., None], picture, noisy(picture, 200))
    labels = segment(pipeline, picture, mask=mask)
    assert (labels == segment(pipeline, painted, mask=mask)).all()
    assert not labels[~mask].any()


def test_the_depth_of_the_array_does_not_matter(pipeline):
    picture = coffee(4)
    labels = segment(pipeline, picture)
    for same in (picture * np.uint16(257), picture / 255, picture / np.float32(255)):
        assert (segment(pipeline, same) == labels).all()


def test_a_grey_picture_three_pixels_wide(pipeline):
    assert segment(pipeline, coffee()[:, 300:303, 1]).shape == (400, 3)


def test_the_number_of_threads_does_not_matter(pipeline):
    with threads.limit(1):
        alone = segment(pipeline, coffee())
    with threads.limit(5):
        assert (segment(pipeline, coffee()) == alone).all()


def test_real_photographs_get_classes_numbered_by_size(pipeline, data):
    val = sorted((data / "bsds500/images/val").glob("*.jpg"))
    for path in [*(data / "classic").glob("*.png"), *val[::20]]:
        sizes = np.bincount(segment(pipeline, path).ravel())[1:]
        assert sizes.size, path
        assert sizes.all(), path
        assert (np.diff(sizes) <= 0).all(), path
