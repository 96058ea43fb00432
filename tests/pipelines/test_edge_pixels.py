"""Areas along edges, in every pipeline that promises them."""

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
import scipy

import flowseg
from flowseg.values import Model
from tests.helpers import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    YELLOW,
    nearer,
    noisy,
    resaved,
    segment,
    stripes,
)

GREY, ORANGE, PINK = (125, 125, 125), (235, 130, 35), (238, 142, 148)
TRIPLES = [(BLACK, WHITE, GREY), (RED, YELLOW, ORANGE), (RED, WHITE, PINK)]
"""A figure, its ground, and a colour between them."""


@pytest.fixture(params=["colours", "kotera", "apply-model"])
def labels_of(request):
    def labels_of(picture, colours, **more):
        if request.param == "apply-model":
            more["model"] = Model.from_colours({str(colour): colour for colour in colours})
        return segment(request.param, picture, **more)

    return labels_of


def blended(cover, figure, ground, sigma=0):
    cover = scipy.ndimage.gaussian_filter(cover.astype(float), sigma)[..., None]
    return np.rint(cover * figure + (1 - cover) * np.array(ground)).astype(np.uint8)


def shapes():
    y, x = np.indices((200, 300))
    square, diamond = (abs(y - 50) < 25) & (abs(x - 50) < 30), abs(y - 50) + abs(x - 160) < 35
    return square | diamond | (np.hypot(y - 140, x - 110) < 35)


@pytest.mark.parametrize("noise", [0, 1.5])
@pytest.mark.parametrize("sigma", [0.6, 1, 2])
@pytest.mark.parametrize("colours", TRIPLES)
def test_no_third_colour_lines_an_edge(labels_of, colours, sigma, noise):
    figure, ground, between = colours
    picture = blended(shapes(), figure, ground, sigma)
    picture[:, 240:] = between
    labels = labels_of(noisy(picture, noise), colours)
    assert labels.max() == 3
    assert (labels[:, 240:] == labels[100, 270]).all()
    assert not (labels[:, :240] == labels[100, 270]).any()

    expected = nearer(picture[:, :240], figure, ground).sum()
    assert (labels == labels[50, 50]).sum() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("sigma", [0.5, 1, 2.5])
@pytest.mark.parametrize(("figure", "ground"), [(RED, WHITE), (BLUE, YELLOW), (GREEN, BLACK)])
def test_edges_form_no_class(labels_of, figure, ground, sigma):
    picture = resaved(blended(shapes(), figure, ground, sigma))
    assert labels_of(picture, (figure, ground)).max() == 2


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("colours", TRIPLES)
def test_thin_lines_keep_their_area(labels_of, colours, width, noise):
    dark, ground, between = colours
    y, x = np.indices((120, 200))
    lines = (y % 40 < width) & (y > 20) & (x < 150) | ((x + y) % 70 < width) & (x < 150)
    picture = blended(lines, between, ground)
    picture[:, 160:180], picture[:, 180:] = between, dark
    labels = labels_of(noisy(picture, noise), colours)
    assert ((labels == labels[60, 170]) == (picture == between).all(axis=2)).all()


@pytest.mark.parametrize(("line", "width"), [(GREY, 2), (GREY, 3), (RED, 1), (BLUE, 1)])
def test_a_line_between_two_colours_is_kept_unless_it_could_be_their_blend(labels_of, line, width):
    picture = stripes(BLACK, WHITE, line, width=30, height=40)
    picture[:, 30 : 30 + width] = line
    labels = labels_of(picture, (BLACK, WHITE, line))
    assert ((labels == labels[0, -1]) == (picture == line).all(axis=2)).all()


def test_a_soft_line_between_two_colours_is_kept(labels_of):
    picture = stripes(BLACK, WHITE, GREY, width=40, height=40)
    picture[:, 40:44] = GREY
    soft = scipy.ndimage.gaussian_filter1d(picture.astype(float), 1, axis=1)
    labels = labels_of(noisy(soft, 0), (BLACK, WHITE, GREY))
    assert np.flatnonzero(labels[0, :60] == labels[0, -1]).tolist() == [40, 41, 42, 43]


@pytest.mark.parametrize("size", [16, 24, 40])
def test_text_keeps_its_area(labels_of, size):
    page = PIL.Image.new("L", (440, 120), 255)
    PIL.ImageDraw.Draw(page).text(
        (5, 5), "Sphinx of black quartz,\njudge my vow", 0, font_size=size
    )
    page = np.asarray(page)
    labels = labels_of(page, (BLACK, WHITE))
    assert labels.max() == 2
    assert (labels != labels[0, 0]).sum() == pytest.approx((1 - page / 255).sum(), rel=0.1)


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("ink", [GREY, (160, 160, 160), (20, 60, 160)])
def test_a_full_page_of_pale_text_keeps_its_area(labels_of, ink, noise):
    page = PIL.Image.new("L", (1600, 1000))
    lines = "The quick brown fox jumps over the lazy dog\n" * 10
    PIL.ImageDraw.Draw(page).text((30, 10), lines, 255, font_size=80)
    cover = np.asarray(page.reduce(4)) / 255
    labels = labels_of(noisy(blended(cover, ink, WHITE), noise), (ink, WHITE))
    # Cutting strokes this thin at half leaves a tenth less than their ink.
    least = nearer(blended(cover, ink, WHITE), ink, WHITE).sum()
    assert 0.95 * least <= (labels != labels[0, 0]).sum() <= 1.1 * cover.sum()


@pytest.mark.parametrize("noise", [0, 2])
def test_soft_hairlines_keep_their_area(labels_of, noise):
    lines = np.indices((100, 300))[1] % 35 == 20
    labels = labels_of(noisy(blended(lines, BLACK, WHITE, 0.7), noise), (BLACK, WHITE))
    assert ((labels != labels[0, 0]) == lines).all()


@pytest.mark.parametrize("sigma", [0.5, 1])
def test_the_rim_of_a_cut_out_is_no_third_colour(labels_of, sigma):
    picture, mask = blended(shapes(), RED, WHITE, sigma), shapes()
    picture[:, 240:], mask[:, 240:] = PINK, True
    labels = labels_of(picture, (RED, PINK), mask=mask)
    assert np.mean(labels[shapes()] == labels[50, 50]) > 0.998


def test_max_distance_rejects_strange_colours_and_not_edges():
    picture = blended(shapes(), RED, WHITE, 1)
    picture[:, 240:] = BLUE
    model = Model.from_colours({"red": RED, "white": WHITE}, max_distance=15)
    is_rejected = segment("apply-model", picture, model=model) == 0
    assert (is_rejected == (picture == BLUE).all(axis=2)).all()


def test_ichimura_and_its_models_go_on_rejecting_edges():
    picture = noisy(blended(shapes(), RED, WHITE, 1), 1)
    is_blend = abs(scipy.ndimage.gaussian_filter(shapes() * 1.0, 1) - 0.5) < 0.3
    model = flowseg.fit("ichimura", [picture]).model
    assert not segment("ichimura", picture)[is_blend].any()
    assert not segment("apply-model", picture, model=model)[is_blend].any()
