from enum import Enum
from typing import Annotated, Literal

import numpy as np
import pytest
from playwright.sync_api import expect
from pydantic import Field

import flowseg
from flowseg.values import Labels, Value
from tests.helpers import segment

COLOURS = ["lab", "prefilter", "samples", "rare", "seeds", "kmeans", "bayes", "classify", "labels"]


@pytest.fixture
def page(edit, photos):
    page = edit("colours", "photos")
    page.in_full_size()
    return page


@pytest.fixture
def colours():
    return flowseg.load("colours")


def labels_of(pipeline):
    return segment(pipeline, "photos/a.png")


def test_a_move_reruns_only_what_follows_and_a_drag_is_undone_at_once(page, colours):
    assert page.shows(labels_of(colours))
    assert page(".row .name").all_inner_texts() == ["image", *COLOURS, "Result"]
    expect(page(".row .thumbnail canvas")).to_have_count(11)
    expect(page("#wires .wire")).to_have_count(13)

    slider = page.setting("samples.cell", "[type=range]")
    page.drag(page.within(slider, 0.6), page.within(slider, 0.8), page.within(slider, 1))
    highest = flowseg.nodes.tabulate_interiors.useful["cell"].high
    expect(page.setting("samples.cell")).to_have_value(f"{highest:g}")
    moved = labels_of(colours.set("samples", cell=highest))
    assert page.shows(moved)
    assert not np.array_equal(moved, labels_of(colours))
    statuses = [page.row(name).locator(".status").inner_text() for name in COLOURS]
    assert statuses[:4] == ["cached", "cached", "ran", "ran"]
    expect(page.row("samples").locator(".time")).to_contain_text("ms")

    page.press("Control+z")
    assert page.shows(labels_of(colours))
    expect(page("#undo")).to_be_disabled()
    page.click("Redo")
    assert page.shows(moved)


def test_exact_entry_help_and_reset(page, colours):
    page.select("seeds")
    expect(page.setting("seeds.count", "p")).to_have_text("Split into this many instead.")
    page.type("seeds.count", "3")
    assert page.shows(labels_of(colours.set("seeds", count=3)))
    page.type("seeds.count", "")
    assert page.shows(labels_of(colours))

    page.select("samples")
    page.type("samples.channels", "a, b")
    page.type("samples.cell", "1e-1")
    assert page.editor.draft.pipeline == colours.set("seeds", count=None).set(
        "samples", channels=["a", "b"], cell=0.1
    )
    page.click("Reset cell")
    expect(page.setting("samples.cell")).to_have_value("2.5")


def test_swapping_skipping_inserting_and_removing(page, colours):
    page.select("kmeans")
    page.click("Swap…")
    assert "renumber" not in page.offered()
    page.choose("kmeans")
    edited = colours.swap("kmeans", "kmeans")
    assert page.shows(labels_of(edited))

    page.press("ArrowUp", "ArrowUp", "s")
    expect(page.row("rare")).to_have_attribute("data-status", "skipped")
    assert page.shows(labels_of(edited.skip("rare")))
    page.click("Restore")

    x, y = page.within(page('circle[data-from="classify"]'))
    page.page.mouse.click(x, y + 22)  # on the wire below it
    page.choose("remove_small_regions")
    expect(page.row("remove_small_regions")).to_have_attribute("aria-current", "true")
    page.click("Result")
    edited = edited.add("tidy", "remove_small_regions", labels="classify")
    assert page.shows(labels_of(edited.set("labels", labels="tidy")))

    page.click("Remove")
    assert page.shows(labels_of(edited))


def test_adding_and_rewiring(page, colours):
    page.select("lab")
    page.press("a")
    page.choose("gaussian_prefilter")
    page.click("Result")
    assert page.shows(labels_of(colours))
    dot = page('circle[data-from="gaussian_prefilter"]')
    page.drag(page.within(dot), page.within(page.row("classify")))
    edited = colours.add("blur", "gaussian_prefilter", features="lab")
    assert page.shows(labels_of(edited.set("classify", features="blur")))

    page.select("classify")
    page('[data-port="mixture"] [title="Rewire"]').click()
    assert page.offered() == ["bayes", "kmeans"]
    page.choose("kmeans")
    page.click("Make this the result")
    edited = edited.set("classify", features="blur", mixture="kmeans").output(labels="classify")
    assert page.shows(labels_of(edited))


def test_a_wrong_edit_is_told_at_its_node_and_leaves_the_last_good_picture(page, colours):
    page.drag(page.within(page('circle[data-from="lab"]')), page.within(page.row("rare")))
    expect(page.row("rare")).to_contain_text('takes Samples, but "lab" gives Lab. Put ')
    expect(page("#banner")).to_contain_text("last good picture")
    assert page.shows(labels_of(colours))
    page("#banner button").click()
    expect(page(".row .problem")).to_have_count(0)

    page.type("rare.power", "1,5")
    expect(page.row("rare")).to_contain_text("Write decimals with a point")
    page(".tile").last.click()
    page.settle()
    page.in_full_size()
    assert page.shows(segment(colours, "photos/b.png"))
    page.click("Save and run…")
    page("#save").click()
    expect(page("#save-error")).to_contain_text('setting "power" cannot be')


class Way(Enum):
    ACROSS = "across"
    DOWN = "down"


def test_a_plug_in_node_has_controls_and_its_failure_is_told_at_it(edit, photos, colours):
    class Tally(Value):
        text: str

    @flowseg.node
    def mirrored(
        labels: Labels,
        *,
        way: Way = Way.ACROSS,
        mood: Literal["calm", "cross"] = "calm",
        twice: bool = False,
        shift: Annotated[int, Field(ge=0, le=9)] = 0,
        remark: str = "",
    ) -> Labels:
        """Flip <b>it</b>."""
        if mood == "cross":
            raise ValueError(f"no {remark}")
        ids = labels.ids if twice else np.flip(labels.ids, int(way is Way.ACROSS))
        return Labels(np.roll(ids, shift, 1))

    @flowseg.node
    def tally(labels: Labels) -> Tally:
        return Tally("<i>few</i>")

    page, plain = edit("colours", "photos"), labels_of(colours)
    page.in_full_size()
    page.click("Insert a node before labels")
    page.choose("mirrored")
    expect(page("#inspector")).to_contain_text("Flip <b>it</b>.")
    assert page.shows(plain[:, ::-1])
    page.setting("mirrored.way", "select").select_option("down")
    page.settle()
    assert page.shows(plain[::-1])
    page.setting("mirrored.twice", "input").check()
    page.setting("mirrored.shift", "[type=range]").focus()
    page.press("ArrowRight", "ArrowRight")
    assert page.shows(np.roll(plain, 2, 1))

    page.type("mirrored.remark", "<u>way</u>")
    page.setting("mirrored.mood", "select").select_option("cross")
    expect(page.row("mirrored").locator(".problem")).to_contain_text("ValueError: no <u>way</u>")
    assert page.shows(np.roll(plain, 2, 1))

    page.click("Save and run…")
    expect(page("#save-error")).to_contain_text("“mirrored” fails on this picture")
    page.press("Escape")
    page("#banner button").click()
    page.click("Add a node")
    page.choose("tally")
    expect(page("#figure")).to_have_text("Tally(text='<i>few</i>')")


@pytest.mark.parametrize("name", ["kotera", "ichimura", "regions", "planes", "objects"])
def test_every_nodes_output_can_be_seen(edit, photos, name):
    page = edit(name, () if name == "planes" else "photos/a.png")
    for node, step in flowseg.load(name).spec.steps.items():
        if page.row(node).get_attribute("data-status") == "idle":
            assert "model" in step.wires
            continue
        page.select(node)
        expect(page("#view-node")).to_have_attribute("aria-pressed", "true")
        assert page.drawn()[..., 3].any(), node
        is_figure = not flowseg.load(name).spec.type_of(node, {}).per_pixel
        assert page("#figure > *").count() == is_figure, node


def test_a_refused_entry_leaves_its_box_and_a_slider_follows_after_a_drag_back(edit, photos):
    page = edit("colours", "photos/a.png")
    before = page.setting("rare.power").input_value()
    page.type("rare.power", "[")
    expect(page("#toast")).to_be_visible()
    expect(page.setting("rare.power")).to_have_value(before)

    slider = page.setting("rare.power", "[type=range]")
    page.drag(page.within(slider, 0.3))
    page.drag(page.within(slider, 0.3), page.within(slider, 0.8), page.within(slider, 0.3))
    page.type("rare.power", "0")
    expect(slider).to_have_value("0")
