import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
import scipy.ndimage

import flowseg
from flowseg import nodes
from tests.helpers import (
    BLUE,
    GREEN,
    RED,
    coffee,
    computed,
    marked,
    noisy,
    same_partition,
    segment,
    stripes,
)

SPATIAL = marked(["regions", "regions-learned", "jseg", "jseg-kotera", "mean-shift"])


@pytest.mark.parametrize("pipeline", SPATIAL)
def test_flat_patches_are_regions_with_exact_borders(pipeline):
    picture = stripes(RED, GREEN, BLUE, RED, width=60, height=160)
    patches = np.broadcast_to(np.arange(240) // 60, (160, 240))
    assert same_partition(segment(pipeline, noisy(picture, 1)), patches)


@pytest.mark.parametrize("pipeline", marked(["jseg", "regions", "regions-learned"]))
def test_two_textures_of_equal_mean_colour_are_parted(pipeline):
    random = np.random.default_rng(0)
    signs = random.choice([-1, 1], (80, 120, 1)).repeat(2, axis=0).repeat(2, axis=1)
    is_left = np.broadcast_to(np.arange(240) < 120, (160, 240))
    picture = np.uint8(128 + signs * np.where(is_left[..., None], (70, -50, 0), (0, 20, -80)))
    assert np.abs(picture[is_left].mean(axis=0) - picture[~is_left].mean(axis=0)).max() < 3
    labels = segment(pipeline, picture)
    assert (labels == np.where(is_left, labels[0, 0], labels[0, -1])).mean() > 0.97
    assert labels[0, 0] != labels[0, -1]


@pytest.mark.parametrize("pipeline", marked(["regions", "regions-learned", "mean-shift"]))
def test_borders_follow_true_edges_at_full_resolution(pipeline):
    drawing = PIL.Image.new("1", (2400, 1800))
    PIL.ImageDraw.Draw(drawing).ellipse((503, 301, 1707, 1409), 1)
    inside = np.asarray(drawing)
    labels = segment(
        pipeline, noisy(np.where(inside[..., None], (200, 120, 60), (70, 110, 150)), 3)
    )
    wrong = (labels == labels[900, 1100]) != inside
    rim = scipy.ndimage.binary_dilation(inside) != scipy.ndimage.binary_erosion(inside)
    assert not (wrong & ~rim).any()


def test_another_cut_reruns_only_the_cut_and_nests_in_the_finer_one():
    regions = flowseg.load("regions")
    regions.run(image=coffee(2))
    results = [
        regions.set("cut", **cut).run(image=coffee(2))
        for cut in ({"regions": 40}, {"regions": 5}, {"level": 1e9})
    ]
    assert [computed(result) for result in results] == [["cut"]] * 3
    fine, coarse, whole = (result["labels"] for result in results)
    assert (fine.highest, coarse.highest, whole.highest) == (40, 5, 1)
    assert len(np.unique(fine.ids * 100 + coarse.ids)) == 40
    assert nodes.connected_regions(fine).highest == 40


@pytest.mark.parametrize("pipeline", marked(["regions", "regions-learned", "jseg", "mean-shift"]))
def test_a_mask_is_honoured_through_shrinking(pipeline):
    picture = coffee()
    mask = np.hypot(*np.ogrid[-200:200, -300:300]) < 150
    mask[5, 5] = True
    shrunk = flowseg.load(pipeline).set("small", pixels=20_000)
    labels = segment(shrunk, picture, mask=mask)
    assert ((labels > 0) == mask).all()
    assert (labels == segment(shrunk, picture * mask[..., None], mask=mask)).all()


@pytest.mark.parametrize("pipeline", marked(["regions", "regions-learned"]))
def test_any_number_of_regions_can_be_cut_from_an_enlarged_hierarchy(pipeline):
    picture = PIL.Image.fromarray(coffee()).resize((1500, 1000))
    hierarchy = flowseg.load(pipeline).run(image=picture, keep=["hierarchy"])["hierarchy"]
    hierarchy.check()
    for count in (1, 7, 300):
        assert nodes.cut_hierarchy(hierarchy, regions=count).counts()[1:].nonzero()[0].size == count
