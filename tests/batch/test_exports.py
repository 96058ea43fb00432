import numpy as np
import PIL.Image
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.measure import label, regionprops

from flowseg import nodes
from flowseg.values import Labels, Model
from tests.helpers import BLUE, RED, read_csv, read_json, save, stripes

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


def test_the_exported_files(cli, browse):
    picture = stripes(RED, width=40, height=30)
    picture[10:20, 10:25] = BLUE
    assert (
        cli(
            "run",
            "kotera",
            save("a.png", picture),
            "--export",
            "masks,regions",
            "--export",
            "outlines",
        ).status
        == 0
    )
    assert (
        np.asarray(PIL.Image.open("flowseg-out/a/mask-2.png"))
        == 255 * (picture == BLUE).all(axis=2)
    ).all()
    assert [row["hex"] for row in read_csv("flowseg-out/a/regions.csv")] == ["#dc1e28", "#1e3cdc"]
    assert (
        len(read_json("flowseg-out/a/outlines.geojson")["features"][0]["geometry"]["coordinates"])
        == 2
    )
    page = browse("flowseg-out/a/outlines.svg")
    filled = "point => [...document.querySelectorAll('path')]"
    filled += ".map(path => path.isPointInFill(new DOMPoint(...point)))"
    assert (page.evaluate(filled, [5, 5]), page.evaluate(filled, [15, 15])) == (
        [True, False],
        [False, True],
    )


def test_qupath_finds_each_regions_class():
    labels, model = Labels([[1, 2, 1]]), Model.from_colours({"leaf": "green", "spot": "brown"})
    for known, names in [
        (None, ["class 1", "class 2", "class 1"]),
        (model, ["leaf", "spot", "leaf"]),
    ]:
        features = nodes.outlines(labels, known).geojson()["features"]
        classes = [feature["properties"]["classification"] for feature in features]
        assert [each["name"] for each in classes] == names
        assert classes[0]["color"] == classes[2]["color"] != classes[1]["color"]
