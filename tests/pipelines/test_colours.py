"""`colours`: what is a class, and what is not."""

import numpy as np
import PIL.Image
import pytest

import flowseg
from tests.helpers import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    YELLOW,
    coffee,
    noisy,
    resaved,
    same_partition,
    segment,
    stripes,
)

VIVID = [RED, GREEN, BLUE, YELLOW, (0, 200, 210), (230, 40, 200)]


@pytest.mark.parametrize("colour", VIVID)
@pytest.mark.parametrize("saved", [np.asarray, resaved])
def test_a_vivid_speck_on_a_thousandth_of_a_dull_picture_is_a_class(colour, saved):
    grey = coffee().mean(axis=2, keepdims=True)
    picture = grey + (coffee() - grey) / 5
    speck = np.hypot(*np.ogrid[-100:300, -450:150]) < 8.7
    picture[speck] = colour
    labels = segment("colours", saved(noisy(picture, 2)))
    found = labels == labels[100, 450]
    assert (found != speck).sum() <= 0.1 * speck.sum()


@pytest.mark.parametrize("backdrop", [*VIVID, WHITE, (0, 80, 255)])
def test_a_backdrop_whose_light_falls_off_is_one_class(backdrop):
    radius = np.hypot(*np.ogrid[-130:170, -170:230])
    picture = np.where(radius[..., None] < 40, (110, 80, 60), backdrop)
    lit = picture * (1 - 0.25 * np.square(radius / radius.max()))[..., None]
    labels = segment("colours", resaved(noisy(lit, 3)))
    assert (labels[radius > 42] == 1).all()
    assert (labels[radius < 38] == 2).all()


@pytest.mark.parametrize("shade", [(235, 235, 235), (255, 245, 225), BLACK])
def test_two_flat_colours_with_four_classes_asked_for(shade):
    picture = stripes(shade, WHITE, WHITE, width=40)
    result = flowseg.load("colours").run(image=picture, classes=4, keep=["classes"])
    rows = [(row["label"], row["pixels"], row["spread"]) for row in result["classes"].rows()]
    assert rows == [(1, 1600, pytest.approx(0, abs=0.01)), (2, 800, pytest.approx(0, abs=0.01))]
    assert "2 of 4 classes" in result.nodes["seeds"].notes[0]


@pytest.mark.parametrize("pipeline", ["colours", "kotera", "ichimura"])
def test_turning_or_mirroring_a_picture_changes_nothing(pipeline):
    labels = segment(pipeline, coffee())
    for move in (np.rot90, np.fliplr, np.flipud):
        assert np.mean(move(labels) == segment(pipeline, move(coffee()))) > 0.9999


@pytest.mark.parametrize(
    ("name", "node"),
    [
        ("prefilter", "gaussian_prefilter"),
        ("samples", "tabulate"),
        ("seeds", "box_seeds"),
        ("seeds", "kmeans_plus_plus"),
        ("kmeans", "kmeans"),
    ],
)
def test_its_stages_swap_with_the_papers(name, node):
    picture = stripes(RED, GREEN, BLUE, width=60)
    labels = segment(flowseg.load("colours").swap(name, node), picture)
    assert len(set(labels[0, 30::60])) == 3


def test_its_seeds_serve_the_papers_methods():
    picture = stripes(RED, GREEN, BLUE)
    kotera = flowseg.load("kotera").swap("seeds", "split_seeds")
    ichimura = flowseg.load("ichimura").add("seeds", "split_seeds", samples="samples")
    for pipeline in (kotera, ichimura.set("em", seeds="seeds")):
        assert same_partition(segment(pipeline, picture), picture[..., 1])


def test_a_fit_finds_a_colour_that_one_picture_has_a_little_of():
    pictures = [noisy(stripes(WHITE, GREEN, width=60, height=80), 2, seed) for seed in range(5)]
    pictures[3][10:20, 80:90] = RED
    model = flowseg.fit("colours", pictures).model
    areas = [np.bincount(segment("apply-model", each, model=model).ravel()) for each in pictures]
    assert [each[1:].tolist() for each in areas[2:4]] == [[4800, 4800], [4800, 4700, 100]]


def share_in_one_class(labels, where):
    """The share of `where` in its commonest class, and that class's share of the picture."""
    label = np.bincount(labels[where]).argmax()
    return np.mean(labels[where] == label), np.mean(labels == label)


def test_rust_and_a_vivid_backdrop_on_real_leaves(data):
    leaves = np.asarray(PIL.Image.open(data / "specimens/plants/mult_leaves.jpg"))
    red, green, blue = np.moveaxis(leaves.astype(int), 2, 0)
    found, area = share_in_one_class(
        segment("colours", leaves), (red > green + 5) & (red > blue + 45)
    )
    assert found > 0.7
    assert area < 0.08

    leaf = np.asarray(PIL.Image.open(data / "specimens/plants/sev_leaf.jpg"))
    is_blue = leaf[..., 2] > leaf[..., 1].astype(int) + 90
    assert share_in_one_class(segment("colours", leaf), is_blue)[0] > 0.99


def test_a_picture_three_pixels_wide_has_its_colours():
    assert segment("colours", stripes(RED, BLUE, BLUE, width=1))[0].tolist() == [2, 1, 1]
