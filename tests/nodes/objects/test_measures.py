import numpy as np
import pytest
import scipy
import shapely
import skimage
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from flowseg import nodes
from flowseg.nodes.objects.polygons import area_within, convex_hull, traced
from flowseg.values import Labels

masks = arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9))).filter(np.any)


def row_of(mask, **settings):
    (row,) = nodes.object_table(Labels(mask), **settings).rows()
    return row


def turned(degrees):
    y, x = np.indices((200, 200)) - np.array([99.3, 100.6])[:, None, None]
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    return x * cosine + y * sine, y * cosine - x * sine


@given(masks)
def test_the_outline_is_that_of_marching_squares(mask):
    contours = skimage.measure.find_contours(np.pad(mask, 1), 0.5, fully_connected="high")
    assert area_within(traced(mask)) == max(shapely.Polygon(each).area for each in contours)


@given(arrays(float, st.tuples(st.integers(3, 30), st.just(2)), elements=st.integers(0, 9)))
def test_the_hull_is_shapelys(points):
    expected = shapely.MultiPoint(points).convex_hull.area
    assume(expected)
    assert area_within(convex_hull(points)) == pytest.approx(expected)


@pytest.mark.parametrize("degrees", [0, 10, 30, 45])
@pytest.mark.parametrize(("length", "width"), [(120, 40), (90, 90)])
def test_a_rectangle_has_its_sides_at_any_angle(degrees, length, width):
    along, across = turned(degrees)
    row = row_of((abs(along) < length / 2) & (abs(across) < width / 2))
    assert (row["length"], row["width"]) == pytest.approx((length, width), abs=0.8)
    assert row["perimeter"] == pytest.approx(2 * (length + width), rel=0.015)
    assert row["solidity"] > 0.98


@pytest.mark.parametrize("degrees", [0, 20, 45])
@pytest.mark.parametrize(("long", "short"), [(12, 12), (40, 15), (90, 60)])
def test_an_ellipse_has_its_axes_and_perimeter(degrees, long, short):
    along, across = turned(degrees)
    row = row_of(np.hypot(along / long, across / short) < 1)
    perimeter = 4 * long * scipy.special.ellipe(1 - (short / long) ** 2)
    found = row["length"], row["width"], row["perimeter"]
    assert found == pytest.approx((2 * long, 2 * short, perimeter), rel=0.012)
    assert row["solidity"] > 0.99


def test_a_pointed_leaf_is_measured_from_tip_to_tip():
    along, across = turned(25)
    row = row_of(abs(across) < 30 * (1 - (along / 80) ** 2))
    assert (row["length"], row["width"]) == pytest.approx((160, 60), rel=0.015)


def test_place_solidity_border_and_millimetres():
    mask = np.zeros((120, 150), bool)
    mask[10:110, 20:60] = mask[70:110, 20:120] = True
    row, (theirs,) = row_of(mask, pixels_per_mm=4), skimage.measure.regionprops(mask.astype(int))
    assert (row["y"] - 0.5, row["x"] - 0.5) == pytest.approx(theirs.centroid, abs=0.01)
    assert row["solidity"] == pytest.approx(6400 / (10_000 - 1800), abs=0.005)
    assert (row["mm2"], row["length_mm"]) == (400, row["length"] / 4)
    assert not row["touches_border"]
    assert all(row_of(np.rot90(mask[10:], turns))["touches_border"] for turns in range(4))
