import re
import threading
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from skimage.color import rgb2lab

import flowseg
from flowseg.base.jit import kernel
from flowseg.drawing.rasters import distinct_colours
from flowseg.editor import Editor
from flowseg.values import Image, Labels
from tests.helpers import BLUE, GREEN, RED, coffee, save, segment, stripes


def test_single_pixels_of_eight_megapixels_can_be_seen_and_read(edit):
    @flowseg.node
    def by_red(image: Image) -> Labels:
        return Labels(1 + (image.pixels[..., 0] > 127))

    picture = np.zeros((2448, 3264, 3), np.uint8)
    picture[1:, :, 2] = np.arange(3264) % 251
    picture[1200, 1700, 0] = 255
    Path("red.yaml").write_text(
        "{inputs: {image: Image}, nodes: {red: {use: by_red, in: {image: image}}}, "
        "outputs: {labels: red}}"
    )
    page = edit("red.yaml", save("large.png", picture, compress_level=1))
    page.in_full_size()
    middle = page.within(page("#viewer"))
    page.drag(middle, (middle[0] - 68, middle[1] + 24))
    page.page.mouse.move(*middle)
    page.press(*"+++++++")
    zoom = int(page("#zoom").inner_text().removesuffix("%")) / 100
    is_marked = (page.canvas("#result")[..., :3] == distinct_colours(np.array(2))).all(axis=2)
    assert zoom > 16
    assert is_marked.sum() == pytest.approx(zoom**2, rel=0.1)

    left, top = page.within(page("#viewer"), 0, 0)
    row, column = np.argwhere(is_marked).mean(axis=0)
    page.page.mouse.move(left + column, top + row)
    expect(page("#readout")).to_have_text(re.compile("x 1700, y 1200.*#ff00c2.*class 2"))
    page.page.mouse.move(left + column + zoom, top + row)
    expect(page("#readout")).to_have_text(re.compile("x 1701, y 1200.*#0000c3.*class 1"))
    page.press("0")
    expect(page("#fit")).to_have_attribute("aria-pressed", "true")


def test_fills_means_borders_and_the_class_table(edit):
    picture = stripes(RED, GREEN, GREEN, BLUE, BLUE, BLUE, width=20, height=60)
    mask = save("mask.png", np.indices((60, 120))[0] >= 10)
    page = edit("colours", save("stripes.png", picture), inputs={"mask": mask})
    page.in_full_size()
    assert np.array_equal(page.drawn()[..., 3] == 255, np.indices((60, 120))[0] >= 10)
    rows = [row.split() for row in page("#classes tbody tr").all_inner_texts()]
    assert rows == [["1", "3,000", "50.0%"], ["2", "2,000", "33.3%"], ["3", "1,000", "16.7%"]]

    page.click("Means")
    assert np.array_equal(page.drawn()[10:, :, :3], picture[10:])
    page.click("Borders")
    assert np.flatnonzero(page.drawn()[30, :, 3] == 255).tolist() == [20, 60]
    page("#classes tbody tr").nth(1).hover()
    assert np.flatnonzero(page.drawn()[30, :, 3] == 0).tolist() == list(range(21, 59))
    page.click("Photo")
    assert not page.drawn().any()
    assert np.array_equal(page.drawn("#photo")[10:, :, :3], picture[10:])
    page.page.mouse.move(*page.at(5, 5))
    expect(page("#readout b")).to_have_text("masked")


def test_a_selected_nodes_pixels_are_shown_and_read(edit, photos):
    page = edit("colours", "photos")
    page.in_full_size()
    page.select("lab")
    assert np.abs(page.drawn()[..., :3] - coffee(3).astype(int)).max() <= 1
    page.page.mouse.move(*page.at(50, 90))
    expect(page("#readout")).to_contain_text("x 50, y 90")
    read = re.findall(r"-?[\d.]+", page("#readout b").inner_text())
    assert list(map(float, read)) == pytest.approx(rgb2lab(coffee(3))[90, 50], abs=0.05)
    page.press("r")
    assert page.shows(segment("colours", photos[0]))


def test_wiping_to_a_pinned_result_with_the_scores_of_both_on_each_picture(edit, photos):
    colours = flowseg.load("colours")
    two, truth = colours.set("seeds", count=2), segment(colours, photos[0])
    save("truths/a.png", truth.astype(np.uint8))
    page = edit("colours", "photos", truth="truths")
    page.in_full_size()
    page.click("Pin")
    page.type("seeds.count", "2")
    covering = flowseg.score(segment(two, photos[0]), truth).overall["covering"]
    assert page("#scores tbody tr").first.inner_text().split()[1:] == ["1.000", f"{covering:.3f}"]

    def is_wiped_at(column, photo):
        before, after = (segment(pipeline, photo) for pipeline in (colours, two))
        return page.shows(np.hstack([before[:, :column], after[:, column:]]))

    assert is_wiped_at(100, photos[0])
    x, y = page.at(40, 20)
    page.drag(page.within(page("#wipe")), (x - 0.5, y))
    assert is_wiped_at(40, photos[0])
    page.drag(page.within(page("#wipe")), page.within(page("#viewer")))
    page.press("]", "1")
    assert is_wiped_at(75, photos[1])
    expect(page("#scores")).to_contain_text('has no file named "b"')
    page.click("Unpin")
    assert page.shows(segment(two, photos[1]))


def test_the_strip_follows_and_the_open_picture_is_not_read_again_for_it(edit, photos):
    for number in range(40):
        save(f"photos/c{number:02}.png", stripes(RED, GREEN, BLUE))
    Path("photos/b2.png").write_bytes(photos[1].read_bytes()[:500])
    page = edit("colours", "photos")
    before = page.canvas(".tile:nth-child(2) canvas")
    page.type("seeds.count", "2")
    counts = page(".tile .count").all_inner_texts()
    assert counts[:5] == ["2", "2", "failed", "2", "2"]
    assert counts[-1] == ""  # out of view
    assert not np.array_equal(page.canvas(".tile:nth-child(2) canvas"), before)
    expect(page.row("lab")).to_have_attribute("data-status", "cached")

    page(".tile").nth(2).click()
    expect(page("#banner")).to_contain_text("b2.png: this PNG file is cut off")
    expect(page("#classes")).to_be_hidden()
    page(".tile").last.click()
    expect(page(".tile .count").last).to_have_text("2")


def test_pictures_are_dropped_in_and_their_names_stay_text(edit, photos):
    name = "<img src=x onerror=alert(1)> é.png"
    page = edit("colours", photos[0])
    for dropped, content in [("notes.png", b"text"), (name, photos[1].read_bytes())]:
        files = page.page.evaluate_handle(
            """([name, bytes]) => {
              const files = new DataTransfer();
              files.items.add(new File([new Uint8Array(bytes)], name));
              return files;
            }""",
            [dropped, list(content)],
        )
        page("#viewer").dispatch_event("drop", {"dataTransfer": files})
    expect(page("#toast")).to_have_text(re.compile(r"^notes\.png: "))
    expect(page(".tile .name")).to_have_text(["a.png", name])
    expect(page("#readout")).to_contain_text(name)
    page.in_full_size()
    assert page.shows(segment("colours", photos[1]))


def test_themes_keys_and_a_second_tab(edit, visit, photos):
    page = edit("colours", "photos")
    background = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    assert int(page.page.evaluate(background)) > 200
    page.click("Light or dark")
    assert int(page.page.evaluate(background)) < 50
    page.press("?")
    expect(page("#keys")).to_contain_text("Undo or redo")

    visit(page.editor.address).type("seeds.count", "2")
    expect(page("#gone")).to_contain_text("Open in another tab")
    page.click("Use this tab")
    expect(page.setting("seeds.count")).to_have_value("2")


def test_it_says_when_it_is_compiling_and_when_the_server_has_gone(visit, photos):
    Path("fresh.py").write_text("def one():\n    return 1\n")
    one, may_end = kernel(flowseg.load_plugin("fresh.py").one), threading.Event()

    @flowseg.node
    def slow(labels: Labels, *, compiles: bool = False) -> Labels:
        if compiles:
            one()
            may_end.wait(60)
        return labels

    draft = flowseg.Draft.open("colours").insert("slow", None, "labels")
    with Editor(draft, "photos") as editor:
        page = visit(editor.address)
        page.setting("slow.compiles", "input").check()
        expect(page("#status")).to_contain_text("Compiling kernels", timeout=60_000)
        page("#zoom").click()
        assert page.drawn().shape[:2] == coffee(3).shape[:2]  # the viewer does not wait
        may_end.set()
        expect(page("#status")).to_contain_text("Ran 1 of 10 nodes")
    expect(page("#gone")).to_contain_text("The editor has stopped")
