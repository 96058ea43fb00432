import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.color import rgb2lab
from skimage.measure import label, regionprops

from flowseg import nodes
from flowseg.values import Image, Labels
from tests.helpers import BLUE, RED, stripes

maps = arrays(
    np.int32,
    st.tuples(st.integers(1, 8), st.integers(1, 8)),
    elements=st.integers(0, 2),
    fill=st.nothing(),
)


@given(maps)
def test_outlines_are_valid_polygons_that_cover_exactly_their_pixels(ids):
    regions = label(ids, connectivity=1)
    features = nodes.outlines(Labels(ids)).geojson()["features"]
    assert len(features) == regions.max()
    rows, columns = np.indices(ids.shape) + 0.5
    for feature in features:
        polygon, inside = (
            shapely.geometry.shape(feature["geometry"]),
            regions == feature["properties"]["region"],
        )
        assert polygon.is_valid
        assert polygon.exterior.is_ccw
        assert polygon.area == inside.sum()
        assert (shapely.contains_xy(polygon, columns, rows) == inside).all()
        assert (ids[inside] == feature["properties"]["label"]).all()


@given(maps)
def test_the_region_table_agrees_with_regionprops(ids):
    rows = nodes.region_table(Labels(ids), pixels_per_mm=2).rows()
    for row, region in zip(rows, regionprops(label(ids, connectivity=1)), strict=True):
        assert (row["pixels"], row["mm2"]) == (region.area, region.area / 4)
        assert (row["y"] - 0.5, row["x"] - 0.5) == pytest.approx(region.centroid)
        assert (row["top"], row["left"], row["bottom"], row["right"]) == region.bbox


def test_the_class_table_measures_the_unmasked_area():
    picture = stripes(RED, RED, BLUE, BLUE, RED)
    ids = np.array([[1, 3, 3, 0, 0]]).repeat(12, axis=1).repeat(20, axis=0)
    labels = Labels(ids, np.broadcast_to(np.arange(60) < 48, ids.shape))
    red, mixed = nodes.class_table(labels, nodes.to_lab(Image(picture))).rows()
    assert (red["label"], red["pixels"], red["share"], red["hex"]) == (1, 240, 0.25, "#dc1e28")
    both = rgb2lab(np.array([RED, BLUE], np.uint8))
    assert [mixed[name] for name in "Lab"] == pytest.approx(both.mean(axis=0), abs=0.02)
    assert mixed["spread"] == pytest.approx(np.linalg.norm(both[0] - both[1]) / 2, abs=0.02)
