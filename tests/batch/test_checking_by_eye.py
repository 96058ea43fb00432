from pathlib import Path

import numpy as np
import PIL.Image

import flowseg
from flowseg.values import Model
from tests.helpers import BLUE, RED, WHITE, YELLOW, same_partition, save, stripes

MODEL = Model.from_colours({"<b>red</b>": RED, "blue": BLUE, "white": WHITE})


def pixels(path):
    return np.asarray(PIL.Image.open(path))


def test_colours_and_borders_are_at_full_size():
    picture = stripes(RED, BLUE, RED, YELLOW, width=450, height=30)
    flowseg.run_batch("colours", {"a": picture}, "out", export=["colours", "borders"])
    colours = pixels("out/a/colours.png").astype(int) @ (65536, 256, 1)
    assert same_partition(colours, pixels("out/a/labels.png"))
    is_drawn = (pixels("out/a/borders.png") != picture).any(axis=2)
    assert (is_drawn == np.isin(np.arange(1800), [450, 900, 1350])).all()
    assert pixels("out/a/borders.png")[0, 1350, 2] > 200  # yellow would not show there


def test_objects_have_their_numbers_written_on_them():
    picture = np.pad(
        stripes(RED, width=80, height=80), ((90, 90), (90, 90), (0, 0)), constant_values=255
    )
    flowseg.run_batch("objects", {"a": picture}, "out", export=["borders"])
    assert (pixels("out/a/borders.png")[120:140, 120:140] > 200).all(axis=2).any()
    assert (pixels("out/a/preview.png")[120:140, 388:408] > 200).all(axis=2).any()


def order_on(page):
    return [Path(name).stem for name in page.locator("figure b").all_inner_texts()]


def test_the_contact_sheet_sorts_by_a_classs_share(browse):
    for name, reds in {"a": 1, "b": 3, "c": 0}.items():
        save(f"in/{name}.png", stripes(*[RED] * reds, *[BLUE] * (4 - reds)))
    Path("in/bad.png").write_text("text")
    flowseg.run_batch("apply-model", "in", "out", inputs={"model": MODEL})
    page = browse("out/contact-sheet.html")
    first = order_on(page)
    page.select_option("#key", label="share of <b>red</b>")
    assert order_on(page) == ["b", "a", "c", "bad"]
    assert page.locator("output").all_inner_texts() == ["75.00%", "25.00%", "0.00%", ""]
    page.check("#reverse")
    assert order_on(page) == ["c", "a", "b", "bad"]
    page.uncheck("#reverse")
    page.select_option("#key", index=0)
    assert order_on(page) == first


def test_a_sheet_of_objects_sorts_by_their_number_and_their_share(browse):
    for name, colours in {"a": [BLUE, WHITE, BLUE, WHITE, RED], "b": [RED]}.items():
        save(
            f"in/{name}.png",
            np.pad(stripes(*colours), ((20, 20), (20, 20), (0, 0)), constant_values=255),
        )
    flowseg.run_batch("objects", "in", "out", inputs={"model": MODEL})
    page = browse("out/contact-sheet.html")
    page.select_option("#key", label="share of <b>red</b>, in all objects")
    assert page.locator("output").all_inner_texts() == ["100.00%", "33.33%"]
    page.select_option("#key", label="number of objects")
    assert order_on(page) == ["a", "b"]
