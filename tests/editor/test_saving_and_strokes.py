from pathlib import Path

import numpy as np
import PIL.Image
from playwright.sync_api import expect

import flowseg
from flowseg.files import read_examples, read_labels, read_model
from tests.helpers import contents, read_csv, save, segment

MINE = """\
# For the cups.
extends: colours
nodes:
  seeds:   {with: {gain: 6}}   # or the saucer splits
  samples: {with: {cell: 2}}
"""


def test_the_command_gives_the_labels_on_screen(edit, photos, cli):
    Path("flip.py").write_text(
        "import flowseg\nfrom flowseg.values import Labels\n@flowseg.node\n"
        "def flip(labels: Labels) -> Labels:\n    return Labels(labels.ids[::-1])\n"
    )
    flowseg.load_plugin("flip.py")
    Path("photos").rename("-it's mine")
    for name, shape in [("a", (134, 200)), ("b", (100, 151))]:
        save(f"masks/{name}.png", np.uint8(np.indices(shape)[1] // 50))
    page = edit("colours", "-it's mine", inputs={"mask": "masks"}, mask_keeps="1,2")
    page.type("rare.power", "0.9")
    page.click("Insert a node before labels")
    page.choose("flip")
    page.in_full_size()
    expect(page("#unsaved")).to_be_visible()

    command = page.save("$(cups) 1")
    expect(page("#unsaved")).to_be_hidden()
    assert Path("$(cups) 1.yaml").read_text() == (
        "extends: colours\nnodes:\n  rare: {with: {power: 0.9}}\n"
        "  flip: {use: flip, in: {labels: labels}}\noutputs:\n  labels: flip\n"
    )
    assert command[-2:] == ["--plugin", "flip.py"]
    assert cli(*command).status == 0
    assert page.shows(read_labels("flowseg-out/a/labels.png"))


def test_a_users_file_keeps_its_comments_and_is_not_overwritten_once_changed(edit, photos):
    Path("mine.yaml").write_text(MINE)
    page = edit("mine.yaml", "photos")
    page.setting("seeds.gain").fill("7")
    page.press("Control+s")
    assert Path("mine.yaml").read_text() == MINE.replace("6", "7")
    page.click("Undo")
    page.press("Control+s")
    assert Path("mine.yaml").read_text() == MINE

    Path("mine.yaml").write_text(f"{MINE}# meanwhile\n")
    page.type("seeds.gain", "8")
    page.press("Control+s")
    expect(page("#save-error")).to_contain_text("has changed on disk meanwhile")
    assert Path("mine.yaml").read_text() == f"{MINE}# meanwhile\n"
    page("#file-name").fill("other.yaml")
    page.press("Enter")
    assert Path("other.yaml").read_text() == MINE.replace("6", "8")


def test_a_reload_loses_nothing(edit, photos):
    page = edit("colours", "photos")
    page.press("]", "p")
    page.in_full_size()
    page.select("seeds")
    page.type("seeds.count", "2")
    before = page.drawn()
    page.page.reload()
    page.settle()
    assert np.array_equal(page.drawn(), before)
    expect(page.setting("seeds.count")).to_have_value("2")
    page.click("Undo")
    assert page.shows(segment("colours", photos[1]))


def paint(page, *points):
    page.drag(*(page.at(*point) for point in points))


def test_strokes_teach_a_model_that_a_batch_applies_and_that_can_be_gone_on_with(edit, photos, cli):
    Path("work").mkdir()
    page = edit("taught", ".")  # so the examples are saved among the pictures
    page.in_full_size()
    paint(page, (5, 100), (20, 125))
    expect(page("#banner")).to_contain_text("at least two classes")
    page.page.get_by_label("Name of class 2").fill("=cup <b>")
    paint(page, (40, 70), (60, 105))
    two = page.drawn()
    assert len(np.unique(two.reshape(-1, 4), axis=0)) == 2

    page.press("]", "1")
    page.click("Add a class")
    page.page.keyboard.type("fur")
    paint(page, (20, 20), (60, 15))
    page.click("Erase")
    paint(page, (60, 15), (61, 15))
    page.press("[", "1")
    three = page.drawn()
    assert len(np.unique(three.reshape(-1, 4), axis=0)) == 3
    page.press("Control+z", "Control+z")
    assert np.array_equal(page.drawn(), two)
    page.press("Control+y", "Control+y")

    command = page.save("cups")
    assert command == ["run", "apply-model", ".", "--input", "model=cups-model.json"]
    assert cli(*command).out.startswith("2 of 2 pictures")
    assert page.shows(read_labels("flowseg-out/a/labels.png"))
    names = [row["name"] for row in read_csv("flowseg-out/a/classes.csv")]
    assert names == ["class 1", "'=cup <b>", "fur"]
    strokes = read_examples("cups-examples/b.png").ids
    assert (strokes[20, 20], strokes[15, 60], strokes[60, 60]) == (3, 0, 0)
    fitted = flowseg.fit("cups.yaml", "photos", inputs={"examples": "cups-examples"})
    assert fitted.model.classifier == read_model("cups-model.json").classifier

    again = edit("cups.yaml", ".")
    again.in_full_size()
    assert np.array_equal(again.drawn(), three)
    expect(again("#unsaved")).to_be_hidden()
    again.click("Remove fur")
    again.press("Control+s")
    assert read_model("cups-model.json").legend == {1: "class 1", 2: "=cup <b>"}
    assert not read_examples("cups-examples/b.png").ids.any()


def test_examples_in_colours_are_started_from_and_nodes_after_the_classes_are_applied(
    edit, photos, cli
):
    for photo, drawn in zip(photos, [["red", "blue"], ["red"]]):
        layer = PIL.Image.new("RGBA", PIL.Image.open(photo).size)
        for colour, box in zip(drawn, [(5, 60, 25, 95), (80, 40, 110, 55)]):
            layer.paste(colour, box)
        save(f"strokes/{photo.name}", layer)
    originals = contents("strokes")
    page = edit("taught", "photos", inputs={"examples": "strokes"})
    page.click("Insert a node before labels")
    page.choose("remove_small_regions")
    page.in_full_size()

    command = page.save("tidy")
    assert command[1] == "tidy-apply.yaml"
    assert cli(*command).status == 0
    labels = read_labels("flowseg-out/a/labels.png").ids
    assert np.array_equal(
        page.drawn()[..., :3], np.uint8([[0] * 3, (0, 0, 255), (255, 0, 0)])[labels]
    )
    assert read_examples("tidy-examples/b.png").labels == (2,)
    assert contents("strokes") == originals
    assert cli("run", "apply-model", *command[2:], "-o", "plain").status == 0
    assert not np.array_equal(read_labels("plain/a/labels.png").ids, labels)
