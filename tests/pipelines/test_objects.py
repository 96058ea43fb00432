from pathlib import Path

import numpy as np
import pytest
import skimage
from skimage.color import rgb2lab

import flowseg
from benchmarks.things import Ellipse, errors, painted, scene
from flowseg.values import Model
from tests.helpers import Listener, noisy, read_csv, resaved, save

PAPER, GREEN, BROWN = (235, 235, 230), (60, 120, 40), (140, 90, 30)
Y, X = np.indices((200, 300))
COLOURS = {"paper": PAPER, "leaf": GREEN, "rust": BROWN}


def table_of(image, pipeline="objects", **inputs):
    return flowseg.load(pipeline).run(image=image, cache=False, **inputs)["objects"]


def on_paper(mask):
    return np.where(mask[..., None], GREEN, PAPER).astype(np.uint8)


def disc(y, x, radius):
    return np.hypot(Y - y, X - x) < radius


def rusty():
    """Two leaves, of which the second has a spot on a quarter of it."""
    picture = on_paper(disc(100, 70, 50) | disc(100, 210, 60))
    picture[disc(100, 210, 30)] = BROWN
    return picture


@pytest.mark.parametrize(
    ("name", "count"),
    [("flax_leaves", 15), ("soybean_touch", 30), ("mult_leaves", 3), ("objects_300dpi", 4)],
)
def test_the_plant_pictures_are_counted(data, name, count):
    assert len(table_of(data / f"specimens/plants/{name}.jpg")) == count


def test_the_scanned_shapes_have_their_printed_sizes(data):
    scaled = flowseg.load("objects").set("objects", pixels_per_mm=300 / 25.4)
    table = table_of(data / "specimens/plants/objects_300dpi.jpg", scaled)
    np.testing.assert_allclose(table["length_mm"], [100, 50, 40, 30], rtol=0.005)
    np.testing.assert_allclose(table["width_mm"], [100, 50, 20, 30], rtol=0.005)


def test_no_leaf_butterfly_or_beetle_is_cut(data):
    paths = [
        *(data / "specimens").glob("b*/*"),
        *sorted((data / "leaves/images/val").iterdir())[::4],
    ]
    assert [path.name for path in paths if len(table_of(path)) != 1] == []


@pytest.mark.parametrize("seed", range(200, 208))
def test_generated_things_are_counted_and_measured(seed):
    picture, things = scene(seed, sizes=(15, 30))
    table = table_of(picture)
    assert len(table) == len(things)
    assert np.abs(errors(table, things)).max() < 0.02


@pytest.mark.parametrize(("angle", "stagger"), [(0, 0), (0.4, 0), (np.pi / 4, 0), (0, 17)])
def test_grains_that_lie_side_by_side_are_parted(angle, stagger):
    steps = np.outer([-19, 0, 19], (np.cos(angle), stagger / 19 - np.sin(angle)))
    things = [Ellipse(100 + y, 150 + x, 45, 10, angle) for y, x in steps]
    table = table_of(painted(things, Y.shape, 0))
    assert len(table) == 3
    assert np.abs(errors(table, things)[:, :2]).max() < 0.06


def test_the_ringing_of_jpeg_is_no_part_of_a_thing():
    _, things = scene(208, sizes=(15, 30))
    y, x = np.indices((600, 800)) + 0.5
    is_thing = np.any([thing.radii(y, x) < 1 for thing in things], axis=0)
    table = table_of(resaved(noisy(np.where(is_thing[..., None], (200, 180, 120), 30), 3)))
    assert len(table) == len(things)
    assert np.abs(errors(table, things)[:, :3]).max() < 0.02


def test_the_gaps_in_a_close_pack_are_no_part_of_it():
    things = [
        Ellipse(45 + 34.6 * r, 50 + 40 * c + 20 * (r % 2), 20, 20, 0)
        for r in range(4)
        for c in range(5)
    ]
    table = table_of(painted(things, Y.shape, 1))
    assert len(table) == 20
    assert np.abs(errors(table, things)[:, 0]).max() < 0.02


def test_a_full_tray_is_not_one_convex_thing():
    cell = np.hypot(*np.ogrid[-9.5:10, -9.5:10]) < 10.3
    assert len(table_of(on_paper(np.pad(np.tile(cell, (30, 30)), 20)))) == 900


@pytest.mark.parametrize(
    "mask",
    [
        (abs(np.hypot(Y - 190, X - 150) - 120) < 9) & (Y < 150),
        (abs(Y - 100) < 25 + 5 * np.cos(X / 9)) & (abs(X - 150) < 130),
        (abs(Y - 100 - X / 9) < 4) & (abs(X - 150) < 130),
        np.hypot(Y - 100, X - 150) < 60 + 20 * np.cos(5 * np.arctan2(Y - 100, X - 150)),
    ],
    ids=["bent", "wavy", "long", "lobed"],
)
def test_one_thing_stays_whole(mask):
    assert table_of(on_paper(mask))["pixels"] == pytest.approx([mask.sum()], rel=0.01)


def test_a_glint_is_filled_but_not_a_dish_or_what_the_user_masked():
    whole = disc(100, 70, 50)
    assert table_of(on_paper(whole & ~disc(90, 60, 9)))["pixels"] == [whole.sum()]
    assert table_of(on_paper(whole), mask=~disc(90, 60, 9))["pixels"] == [
        (whole & ~disc(90, 60, 9)).sum()
    ]
    eyespot = (whole & ~disc(90, 60, 20)) | disc(90, 60, 8)
    assert table_of(on_paper(eyespot))["pixels"] == [whole.sum()]
    ring, seed = whole & ~disc(100, 70, 42), disc(100, 70, 15)
    assert sorted(table_of(on_paper(ring | seed))["pixels"]) == [seed.sum(), ring.sum()]


def test_dust_is_dropped_with_a_note_but_not_seeds_beside_a_ruler():
    dusty, listener = disc(100, 150, 90) | disc(20, 20, 8) | disc(180, 20, 1.5), Listener()
    assert len(table_of(on_paper(dusty), observer=listener)) == 1
    assert any("193 pixels were dropped" in str(event) for event in listener.heard)
    seeds = np.any([disc(y, x, 4) for y in (150, 175) for x in range(20, 290, 20)], axis=0)
    assert len(table_of(on_paper(seeds | ((abs(Y - 70) < 50) & (abs(X - 150) < 120))))) == 29


def test_numbers_go_in_rows_from_the_top_left():
    places = [(52, 50), (44, 150), (56, 250), (150, 60), (138, 240)]
    table = table_of(on_paper(np.any([disc(*place, 20) for place in places], axis=0)))
    assert list(zip(table["y"] - 0.5, table["x"] - 0.5)) == places


def test_a_model_gives_each_objects_shares():
    result = flowseg.load("objects").run(
        image=rusty(), model=Model.from_colours(COLOURS), keep=["classes"]
    )
    assert result["objects"]["rust_share"] == pytest.approx([0, 0.25], abs=0.003)
    assert result["objects"]["leaf_share"] == pytest.approx([1, 0.75], abs=0.003)
    assert "name" not in result["classes"].columns


def test_a_backdrop_class_decides_on_a_ground_that_is_not_plain():
    picture = rusty()
    picture[(picture == PAPER).all(axis=2) & (X // 20 % 2 == 0)] = 0
    picture[disc(100, 70, 10)] = 0
    model = Model.from_colours(COLOURS | {"soil": "black"}).renamed({1: "Backdrop", 4: "Backdrop"})
    table, whole = table_of(picture, model=model), disc(100, 70, 50).sum()
    assert table["pixels"].tolist() == [whole, disc(100, 210, 60).sum()]
    assert table["Backdrop_share"].tolist() == [disc(100, 70, 10).sum() / whole, 0]


def test_a_batch_has_one_table_of_all_its_objects(cli):
    (
        save("in/=two.png", rusty()),
        save("in/none.png", on_paper(X < 0)),
        save("in/one.png", on_paper(disc(99, 99, 30))),
    )
    Path("in/bad.png").write_text("text")
    assert cli("run", "objects", "in", "-o", "out", "--pixels-per-mm", 2).status == 1
    rows = read_csv("out/objects.csv")
    assert [(row["folder"], row["object"]) for row in rows] == [
        ("'=two", "1"),
        ("'=two", "2"),
        ("one", "1"),
    ]
    assert rows[2] == {
        "picture": "in/one.png",
        "folder": "one",
        **read_csv("out/one/objects.csv")[0],
    }
    assert (float(rows[2]["width_mm"]), float(rows[2]["a"])) == pytest.approx(
        (30, rgb2lab(np.uint8(GREEN))[1]), rel=0.01
    )
    assert "2 objects" in cli("run", "objects", "in/=two.png", "-o", "single").out


def test_the_batchs_table_is_never_stale_and_never_the_users():
    picture = save("a.png", rusty())
    flowseg.run_batch("objects", picture, "out")
    flowseg.run_batch("colours", picture, "out")
    assert not list(Path("out").rglob("objects*.csv"))
    Path("out/objects.csv").write_text("mine")
    flowseg.run_batch("kotera", picture, "out")
    with pytest.raises(flowseg.errors.UsageError, match=r"objects\.csv"):
        flowseg.run_batch("objects", picture, "out")
    assert Path("out/objects.csv").read_text() == "mine"


def test_the_optional_model_survives_saving_and_nesting():
    flowseg.load("objects").save("mine.yaml")
    assert flowseg.load("mine.yaml") == flowseg.load("objects")
    outer = flowseg.Pipeline({"photo": "Image"}).add("inner", "objects", image="photo")
    assert len(outer.output(table="inner.objects").run(photo=rusty())["table"]) == 2


def test_a_worn_coin_is_not_cut_between_its_dark_marks():
    table = table_of(skimage.data.coins())
    assert np.count_nonzero(table["pixels"] > 900) == 24
    assert len(table) <= 25  # the picture's dark edge


def test_a_stalk_stays_on_where_the_model_misses_a_little_of_it():
    picture = on_paper(disc(100, 100, 50) | ((abs(Y - 100) < 5) & (abs(X - 180) < 60)))
    picture[96:105, 160:164] = (160, 180, 145)
    model = Model.from_colours({"backdrop": PAPER, "leaf": GREEN})
    assert len(table_of(picture, model=model)) == 1
