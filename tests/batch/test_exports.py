import numpy as np
import PIL.Image

from flowseg import nodes
from flowseg.values import Labels, Model
from tests.helpers import BLUE, RED, read_csv, read_json, save, stripes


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
