"""The manual's examples run, its links lead somewhere, and its node reference is current."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import flowseg
from flowseg.compose.catalogue import BUILT_IN, PLUGINS, known_nodes
from flowseg.files import read_model
from flowseg.graph import reference
from tests.helpers import ROOT, marked, python, read_csv

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", marked(str(p.relative_to(ROOT)) for p in PAGES if blocks(p)))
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
