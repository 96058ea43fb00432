"""The manual's examples run, its links lead somewhere, and its node reference is current."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import flowseg
from flowseg.compose.catalogue import BUILT_IN, PLUGINS, known_nodes
from flowseg.files import read_image, read_labels, read_model
from flowseg.graph import reference
from tests.helpers import ROOT, marked, python, read_csv, save

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


LEAVES = ROOT / "docs/leaves.md"
WITH_EXAMPLES = [str(page.relative_to(ROOT)) for page in PAGES if blocks(page) and page != LEAVES]


@pytest.mark.parametrize("name", marked(WITH_EXAMPLES))
def test_the_examples_run(name, cli):
    page = ROOT / name
    shutil.copytree(ROOT / "examples", "examples")
    for language, text in blocks(page):
        Path("example").write_text(text, "utf-8")
        if language == "python" and "check_node" not in text:
            flowseg.load_plugin("example")
            PLUGINS.clear()  # a command that follows may load the same node from its own file
        elif language == "yaml":
            (flowseg.load_study if "pipeline:" in text else flowseg.load)("example")
        elif language == "json":
            read_model("example")
        for program, *arguments in map(shlex.split, text.splitlines()) if language == "sh" else ():
            if program == "flowseg":
                assert cli(*arguments).status == 0, arguments
            else:
                python("-m", program, *arguments)
    if page.name == "batches.md":
        rows = read_csv("areas/summary.csv")
        assert sum(float(row["mm2"]) for row in rows) == pytest.approx((600 * 400 + 451 * 300) / 16)


def test_the_walk_from_leaves_to_severity(data, cli):
    Path("leaves").symlink_to(data / "leaves")
    for command in (text for language, text in blocks(LEAVES) if language == "sh"):
        assert cli(*shlex.split(command)[1:]).status == 0, command
    rows = read_csv("severity/objects.csv")
    truths = [read_labels(f"leaves/truth/val/{row['folder']}.png").ids for row in rows]
    errors = [
        float(row["symptom_share"]) - (t == 3).sum() / (t > 1).sum() for row, t in zip(rows, truths)
    ]
    assert len(rows) == 50
    assert np.abs(errors).mean() < 0.009


def test_that_walk_recodes_the_public_labels():
    ids, source = np.arange(512 * 256).reshape(256, 512) % 3, "lara2018/segmentation/dataset"
    drawn = np.uint8([(0, 0, 0), (0, 176, 0), (255, 0, 0)])[ids].repeat(4, axis=0).repeat(4, axis=1)
    save(f"{source}/images/val/7.jpg", drawn), save(f"{source}/annotations/val/7_mask.png", drawn)
    python("-c", next(text for language, text in blocks(LEAVES) if language == "python"))
    assert (read_labels("leaves/truth/val/7.png").ids == ids + 1).all()
    assert read_image("leaves/images/val/7.png").shape == ids.shape


def test_the_tutorial_shows_the_example_files():
    shown = [text for _, text in blocks(ROOT / "docs/writing-nodes.md")[:2]]
    assert shown == [
        (ROOT / f"examples/{name}.py").read_text("utf-8") for name in ("tempered", "test_tempered")
    ]


@pytest.mark.parametrize(
    "name", ["length_cue.py", "length.yaml", "tune-length.yaml", "compare-length.yaml"]
)
def test_the_walk_to_a_table_shows_the_example_files(name):
    shown = [text for _, text in blocks(ROOT / "docs/tutorial.md")]
    assert (ROOT / "examples" / name).read_text("utf-8") in shown


def test_the_page_on_learned_features_shows_its_example_file():
    shown = [text for _, text in blocks(ROOT / "docs/learned.md")]
    assert (ROOT / "examples/things.yaml").read_text("utf-8") in shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(
                r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE
            )
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_node_reference_is_current_and_every_pipeline_is_listed():
    nodes = [node for _, node in sorted(known_nodes().items()) if node.built_in]
    assert (ROOT / "docs/nodes.md").read_text("utf-8") == reference.markdown(nodes)
    assert all(f"`{name}`" in (ROOT / "docs/pipelines.md").read_text("utf-8") for name in BUILT_IN)
