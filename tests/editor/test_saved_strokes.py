"""What is on disk after each save is the work, and nothing else."""

import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image

from flowseg.editor import Editor
from flowseg.files import read_examples, read_model
from tests.editor.talking import talking
from tests.helpers import contents, save


@contextmanager
def teaching(pipeline="taught", pictures="photos"):
    with Editor(pipeline, pictures) as editor, talking(editor.address) as client:
        yield client


def paint(client, picture, label):
    client.ask("open", picture=picture)
    client.settle()
    points = [[40 * label, 20], [40 * label, 80]]
    return client.ask("paint", picture=picture, label=label, radius=4, points=points)


def saved(pattern):
    return sorted(path.as_posix() for path in Path().glob(pattern))


def test_strokes_and_a_model_that_were_undone_leave_the_disk_and_names_stay(photos):
    with teaching() as client:
        client.ask("name_class", label=2, name="fur")
        paint(client, 0, 1)
        paint(client, 1, 2)
        assert client.ask("save", name="cups")["command"]
        assert saved("cups-*/*.png") == ["cups-examples/a.png", "cups-examples/b.png"]
        assert read_model("cups-model.json").legend[2] == "fur"
        client.ask("undo")
        answer = client.ask("save", name="cups.yaml")
    assert (answer["command"], answer["others"]) == ("", ["cups-examples"])
    assert saved("cups-*/*.png") + saved("*.json") == ["cups-examples/a.png"]
    with teaching("cups.yaml") as client:
        classes = client.until("state")["teaching"]["classes"]
    assert [each["name"] for each in classes] == ["class 1", "fur"]


def test_work_on_some_of_the_pictures_does_not_replace_that_on_all(photos):
    with teaching() as client:
        client.ask("add_class")
        for picture, label in [(0, 1), (0, 2), (1, 3)]:
            paint(client, picture, label)
        client.ask("save", name="cups")
    before = contents(".")
    with teaching("cups.yaml", photos[0]) as client:
        client.ask("add_class")
        assert client.told["state"]["teaching"]["classes"][-1]["label"] == 4
        assert "not open: b.png" in client.ask("save", name="cups.yaml")["error"]
        assert contents(".") == before
        assert client.ask("save", name="few")["isSaved"]

    with Editor("cups.yaml", photos[0]) as editor, talking(editor.address) as client:
        editor._requests.take_picture("b.png", photos[1].read_bytes())
        assert client.ask("save", name="cups.yaml")["isSaved"]
    assert read_examples("cups-examples/b.png").labels == (3,)


def test_namesakes_have_their_own_examples_or_take_no_stroke(photos):
    for name in ("photos/x/a.png", "photos/b.jpg"):
        save(name, PIL.Image.open(photos[0]))
    with teaching(pictures=["photos/a.png", "photos/x/a.png", "photos/b.png", "photos/b.jpg"]) as c:
        assert "b.png and b.jpg would share examples" in paint(c, 2, 1)["error"]
        paint(c, 0, 1)
        paint(c, 1, 2)
        c.ask("save", name="cups")
    assert saved("cups-examples/**/*.png") == [
        "cups-examples/photos/a.png",
        "cups-examples/x/a.png",
    ]
    assert read_examples("cups-examples/x/a.png").labels == (2,)


def test_a_picture_that_changes_on_disk_is_learned_again_and_keeps_its_zoom(photos):
    with teaching() as client:
        paint(client, 0, 1)
        paint(client, 0, 2)
        client.ask("look", picture=0, box=[10, 10, 30, 30], width=20, height=20)
        client.ask("save", name="before")
        save(photos[0], 255 - np.asarray(PIL.Image.open(photos[0])))
        os.utime(photos[0], (1, 1))
        client.ask("select", node="image")
        client.settle()
        assert client.told["layer photo"]["box"] == [10, 10, 30, 30]
        client.ask("save", name="after")
    assert read_model("after-model.json").classifier != read_model("before-model.json").classifier
