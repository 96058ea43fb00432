from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flowseg
from flowseg import Draft
from flowseg.compose.catalogue import BUILT_IN, known_nodes
from flowseg.errors import PipelineError, UsageError
from flowseg.values import Labels
from tests.helpers import coffee, segment

MINE = """\
# For the leaves.
extends: kotera
nodes:
  seeds:  {with: {min_distance: 12}}   # or they split
  bayes:  {skip: true}
"""
NESTING = """\
inputs: {photo: Image}
nodes:
  colours: {use: kotera, in: {image: photo}, with: {seeds.min_distance: 12}}
  pieces:
    use: connected_regions
    in: {labels: colours.labels}
outputs: {labels: pieces}
"""


def opened(text):
    Path("mine.yaml").write_text(text)
    return Draft.open("mine.yaml")


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_draft_that_is_not_edited_is_the_same_pipeline_and_text(name):
    assert Draft.open(name).text() == f"extends: {name}\n"
    assert Draft.open(BUILT_IN[name]).text() == BUILT_IN[name].read_text("utf-8")
    assert Draft.open(name).pipeline == Draft.open(BUILT_IN[name]).pipeline == flowseg.load(name)


def test_edits_of_a_built_in_pipeline_make_a_short_file_with_the_same_labels():
    draft = Draft.open("colours").set("seeds", gain=3).skip("rare").swap("kmeans", "kmeans")
    draft = draft.insert("remove_small_regions", "labels", "labels").remove("prefilter")
    draft.save("new.yaml")
    assert Path("new.yaml").read_text() == (
        "extends: colours\n"
        "nodes:\n"
        "  prefilter: null\n"
        "  samples: {in: {features: lab}}\n"
        "  seeds: {with: {gain: 3}}\n"
        "  kmeans: {use: kmeans}\n"
        "  classify: {in: {features: lab}}\n"
        "  labels: {in: {labels: remove_small_regions}}\n"
        "  remove_small_regions: {use: remove_small_regions, in: {labels: classify}}\n"
        "  rare: {skip: true}\n"
    )
    assert np.array_equal(segment("new.yaml", coffee(4)), segment(draft.pipeline, coffee(4)))


def test_what_is_set_back_leaves_no_trace():
    draft = Draft.open("colours")
    assert draft.defaults("samples")["cell"] == 2.5  # the pipeline's, and not the node's
    there = draft.set("samples", cell=4).set("seeds", gain=9).skip("rare")
    back = there.set("samples", **draft.defaults("samples")).set("seeds", **draft.defaults("seeds"))
    assert back.skip("rare", False).text() == "extends: colours\n"


def test_a_users_file_keeps_its_comments_and_shows_what_it_skips():
    draft = opened(MINE)
    assert draft.skipped == {"bayes"}
    draft.set("seeds", min_distance=9).skip("bayes", False).save()
    assert Path("mine.yaml").read_text() == MINE.replace("12", "9").partition("  bayes")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_line_ends_and_the_encoding_stay(encoding):
    text = "# Für Blätter.\r\nextends: colours\r\n"
    Path("mine.yaml").write_bytes(text.encode(encoding))
    Draft.open("mine.yaml").skip("rare").save()
    added = "nodes:\r\n  rare: {skip: true}\r\n"
    assert Path("mine.yaml").read_bytes() == (text + added).encode(encoding)


def test_saving_replaces_only_its_own_file_as_it_was_last_seen():
    Path("real").mkdir()
    Path("mine.yaml").symlink_to("real/file.yaml")
    draft = opened(MINE)
    Path("mine.yaml").chmod(0o600)
    saved = draft.set("seeds", min_distance=9).save().set("seeds", min_distance=8).save()
    assert Path("mine.yaml").is_symlink()
    assert Path("mine.yaml").stat().st_mode & 0o777 == 0o600
    assert [path.name for path in Path("real").iterdir()] == ["file.yaml"]

    Path("mine.yaml").write_text(f"{MINE}# meanwhile\n")
    with pytest.raises(UsageError, match="has changed on disk meanwhile"):
        saved.save()
    with pytest.raises(UsageError, match="exists already"):
        Draft.open("colours").save("mine.yaml")
    assert Path("mine.yaml").read_text().endswith("# meanwhile\n")


def test_a_file_that_would_mean_something_else_is_not_written():
    Path("base.yaml").write_text("extends: colours")
    draft = opened("extends: base.yaml")
    Path("base.yaml").write_text("extends: colours\ninputs: {image: Depth}")
    with pytest.raises(UsageError, match="would not give this pipeline"):
        draft.save("other.yaml")
    assert not Path("other.yaml").exists()


@pytest.mark.parametrize(
    ("edit", "node", "text"),
    [
        (lambda d: d.set("seeds", gain=-1), "seeds", 'setting "gain" cannot be -1'),
        (lambda d: d.set("kmeans", seeds="lab"), "kmeans", 'takes Seeds, but "lab" gives Lab'),
        (lambda d: d.set("kmeans", seeds=None), "kmeans", 'port "seeds" is not wired'),
        (lambda d: d.set("rare", samples="rare"), "rare", "form a cycle"),
        (lambda d: d.skip("seeds"), "seeds", "cannot be skipped"),
        (lambda d: d.remove("seeds"), "kmeans", 'port "seeds" is not wired'),
        (lambda d: d.add("find_peaks"), "find_peaks", 'port "density" is not wired'),
    ],
)
def test_a_wrong_edit_is_a_problem_at_its_node_and_is_not_saved(edit, node, text):
    wrong = edit(Draft.open("colours"))
    assert [problem.node for problem in wrong.problems] == [node]
    with pytest.raises(PipelineError, match=text):
        wrong.save("wrong.yaml")
    assert not Path("wrong.yaml").exists()


def test_what_fits_includes_users_nodes():
    @flowseg.node
    def mirrored(labels: Labels) -> Labels:
        return Labels(labels.ids[:, ::-1])

    draft = Draft.open("colours")
    assert {"mirrored", "remove_small_regions"} <= set(draft.swaps("labels"))
    assert {"mirrored", "mrf_map"} <= set(draft.insertions(None, "labels"))
    assert "classify" not in draft.insertions(None, "labels")  # it would not take the wire
    assert {"kmeans_plus_plus", "box_seeds"} <= set(draft.swaps("seeds"))
    assert "find_peaks" not in draft.swaps("seeds")  # nothing gives it a density
    assert draft.sources("rare", "samples") == ["samples"]
    assert draft.sources("classify", "features") == ["lab", "prefilter"]


def test_only_nodes_can_be_named_and_never_files():
    Path("other.yaml").write_text("extends: kotera")
    with pytest.raises(UsageError, match="no node type"):
        Draft.open("colours").swap("labels", "other.yaml")


def any_edit(draft, draw):
    name = draw(st.sampled_from(list(draft.spec.steps)))
    node, wires = draft.spec.steps[name].node, list(draft.spec.steps[name].wires)
    kind = draw(
        st.sampled_from(["set", "reset", "swap", "skip", "remove", "add", "insert", "wire"])
    )

    def any_of(options, edit):
        return edit(draw(st.sampled_from(options))) if options else draft

    if kind == "set":
        return any_of(list(node.useful), lambda k: draft.set(name, **{k: node.useful[k].high}))
    if kind == "reset":
        return draft.set(name, **draft.defaults(name))
    if kind == "swap":
        return any_of(draft.swaps(name), lambda use: draft.swap(name, use))
    if kind == "skip":
        return draft.skip(name, name not in draft.skipped)
    if kind == "remove":
        return draft.remove(name)
    if kind == "add":
        return any_of(sorted(known_nodes()), lambda use: draft.add(use, name))
    port = draw(st.sampled_from(wires))
    if kind == "insert":
        return any_of(draft.insertions(name, port), lambda use: draft.insert(use, name, port))
    return any_of(draft.sources(name, port), lambda source: draft.set(name, **{port: source}))


def work_of(pipeline):
    plan = pipeline.plan(pipeline.spec.steps)
    return plan.wanted, {n: (t.node, t.wires, t.settings_json) for n, t in plan.tasks.items()}


@settings(max_examples=30)
@given(
    st.sampled_from(
        [MINE, NESTING, "extends: ichimura-range", BUILT_IN["colours"].read_text("utf-8")]
    ),
    st.data(),
)
def test_after_any_edits_the_saved_file_does_the_same_work(text, data):
    draft = opened(text)
    for _ in range(2):
        for _ in range(4):
            edited = any_edit(draft, data.draw)
            draft = draft if edited.problems else edited
        draft = draft.save()
        assert work_of(flowseg.load("mine.yaml")) == work_of(draft.pipeline)
