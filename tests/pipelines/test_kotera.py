import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest

import flowseg
from flowseg.errors import PipelineError
from tests.helpers import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    coffee,
    computed,
    noisy,
    same_partition,
    segment,
    stripes,
)

THREE_D = ["colours", "kotera", "kotera-particle"]
OURS = [*THREE_D, "kotera-2d", "kotera-particle-2d"]


@pytest.mark.parametrize("width", [4, 5, 13, 100])
@pytest.mark.parametrize("vivid", [RED, GREEN, BLUE, (255, 255, 0), (0, 255, 255), (255, 0, 255)])
@pytest.mark.parametrize("pipeline", THREE_D)
def test_three_flat_colours_have_exact_borders(pipeline, vivid, width):
    picture = stripes(BLACK, WHITE, vivid, width=width)
    assert same_partition(segment(pipeline, picture), picture.astype(int) @ [1, 256, 65536])


@pytest.mark.parametrize("size", [10, 16, 40])
@pytest.mark.parametrize("pipeline", THREE_D)
def test_ink_is_a_class(pipeline, size):
    page = PIL.Image.new("L", (400, 120), 255)
    PIL.ImageDraw.Draw(page).text(
        (5, 5), "Sphinx of black quartz,\njudge my vow", 0, font_size=size
    )
    page, labels = np.asarray(page), segment(pipeline, page)
    solid = labels[page <= page.min() + 10]
    ink = np.bincount(solid).argmax()
    assert (solid == ink).mean() > 0.9  # the median may lighten a few at the edges
    assert (page[labels == ink] < 160).mean() > 0.9


@pytest.mark.parametrize("pipeline", OURS)
def test_a_vivid_square_on_a_thousandth_of_a_dull_picture_is_a_class(pipeline):
    picture = (100 + coffee() // 6).astype(np.uint8)
    picture[100:115, 200:216] = RED
    labels = segment(pipeline, noisy(picture, 2))
    square = labels == labels[107, 207]
    assert square[100:115, 200:216].all()
    assert square.sum() == 240


def test_two_flat_colours_with_four_classes_asked_for():
    pipeline = flowseg.load("kotera").swap("seeds", "kmeans_plus_plus", count=4)
    assert segment(pipeline, stripes(RED, BLUE, BLUE))[0, ::12].tolist() == [2, 1, 1]


@pytest.mark.parametrize("pipeline", [*OURS, "kotera-paper"])
def test_the_parrots_colours_are_separate_classes(data, pipeline):
    labels = segment(pipeline, data / "classic/kodim23.png")
    red, yellow, blue, leaves = (
        labels[400, 500],
        labels[420, 200],
        labels[450, 300],
        labels[330, 370],
    )
    assert len({red, yellow, blue, leaves}) == 4


def test_a_second_run_computes_nothing():
    kotera = flowseg.load("kotera")
    first, second = (kotera.run(image=coffee(4)) for _ in range(2))
    assert computed(first) == list(kotera.spec.steps)
    assert computed(second) == []
    assert first["labels"] == second["labels"]


def test_a_setting_of_bayes_reruns_no_earlier_fitting_stage():
    kotera = flowseg.load("kotera")
    kotera.run(image=coffee(4))
    changed = kotera.set("bayes", floor=3).run(image=coffee(4))
    assert set(computed(changed)) == {"lab", "prefilter", "bayes", "classify", "labels"}
    assert changed.nodes["bayes"].reason == "setting floor changed from 2.0 to 3.0"


def test_parzen_for_particle_is_one_edit():
    swapped = flowseg.load("kotera").swap("density", "particle_density")
    assert swapped.spec.steps == flowseg.load("kotera-particle").spec.steps


def test_a_wrong_swap_is_refused_before_any_pixel_is_read():
    with pytest.raises(PipelineError, match="box_seeds gives Seeds, where Density is needed"):
        flowseg.load("kotera").swap("density", "box_seeds")
