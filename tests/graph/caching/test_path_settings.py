"""A setting that is annotated `pathlib.Path` is identified by its content."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import flowseg
from flowseg.graph.caching import named_files
from tests.graph.plugin_files import load, run
from tests.graph.toys import Number
from tests.helpers import save

pytestmark = pytest.mark.usefixtures("own_modules")

NODE = """
import cv2, functools, pydantic, PIL.Image
from pathlib import Path
class Options(pydantic.BaseModel):
    flat: Path
@functools.cache
def remembered(path): return cv2.imread(str(path)).max()
@flowseg.node
def mine(number: Number, *, flat: {}) -> Number:
    return Number(float({}))
"""
WAYS = {
    "compiled code": ("Path", "cv2.imread(str(flat)).max()", "cal/f.bmp"),
    "Python": ("Path", "PIL.Image.open(flat).getpixel((0, 0))", "cal/f.bmp"),
    "a folder": ("Path", "cv2.imread(str(flat / 'f.bmp')).max()", "cal"),
    "a listing": ("Path", "cv2.imread(str(next(flat.iterdir()))).max()", "cal"),
    "a list": ("list[Path]", "cv2.imread(str(flat[0])).max()", ["cal/f.bmp"]),
    "a model": ("Options", "cv2.imread(str(flat.flat)).max()", {"flat": "cal/f.bmp"}),
    "a default": ("Path = Path('cal/f.bmp')", "cv2.imread(str(flat)).max()", None),
    "an option": ("Path | None = None", "flat.exists() and remembered(flat)", "cal/f.bmp"),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("settled", [0, 10**18], ids=["old files", "fresh files"])
def test_it_is_cached_until_the_file_changes(way, settled, monkeypatch):
    monkeypatch.setattr(named_files, "_SETTLED_NANOSECONDS", settled)
    annotation, returned, given = WAYS[way]
    node = load(NODE.format(annotation, returned)).mine
    for level, status in [(1, "computed"), (1, "cached"), (2, "computed"), (1, "cached")]:
        os.utime(save("cal/f.bmp", np.uint8([[level]])), (0, 0))
        amount, record = run(node, given and {"flat": given})
        assert (amount, record.status) == (level, status), record.reason


def test_a_missing_file_that_appears_and_a_folder_that_moves():
    node = load(NODE.format("Path", "flat.exists()")).mine
    assert [run(node, {"flat": "a/f"})[1].status for _ in range(2)] == ["computed", "cached"]
    Path("a/f").mkdir(parents=True)
    assert run(node, {"flat": "a/f"})[0] == 1
    shutil.move("a", "b")
    assert run(node, {"flat": "b/f"})[1].status == "cached"


@pytest.mark.parametrize(
    "other",
    [
        "flat.with_stem('g')",
        "flat.parent / 'g.bmp'",
        "str(flat).replace('f.', 'g.')",
        "'cal/' + 'g' * len(flat.stem) + '.bmp'",
    ],
)
def test_other_files_are_not_covered(other):
    node = load(NODE.format("Path", f"cv2.imread(str({other})).max()")).mine
    for level in (1, 2):
        save("cal/g.bmp", np.uint8([[level]]))
        assert run(node, {"flat": save("cal/f.bmp", np.uint8([[0]]))})[0] == level


def test_a_file_that_changes_while_its_node_runs():
    node = load(NODE.format("Path", "[flat.read_text(), flat.write_text('2')][0]")).mine
    Path("k").write_text("1")
    assert [run(node, {"flat": "k"})[0] for _ in range(2)] == [1, 2]


def test_paths_start_from_the_pipeline_file_and_survive_saving():
    load(NODE.format("Path", "flat.read_text()"))
    Path("in").mkdir()
    Path("in/k").write_text("5")
    Path("in/p.yaml").write_text(
        "inputs: {x: Number}\nnodes: {it: {use: mine, in: {number: x}, with: {flat: k}}}\n"
        "outputs: {y: it}"
    )
    flowseg.load("in/p.yaml").save("elsewhere/deep/p.yaml")
    assert flowseg.load("elsewhere/deep/p.yaml").run(x=Number(0))["y"].amount == 5
