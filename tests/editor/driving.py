"""The editor's page, as a user works it."""

import base64
import io
import shlex

import numpy as np
import PIL.Image
from playwright.sync_api import expect

from flowseg.drawing.rasters import distinct_colours


class Driver:
    def __init__(self, page, editor):
        self.page, self.editor = page, editor

    def __call__(self, selector):
        return self.page.locator(selector)

    def settle(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.page.wait_for_selector("#app[aria-busy=false]", timeout=120_000)

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def row(self, name):
        return self(f'.row[data-node="{name}"]')

    def select(self, name):
        self.row(name).locator(".head").click()
        self.settle()

    def setting(self, address, part="[type=text]"):
        return self(f'[data-setting="{address}"] {part}')

    def type(self, address, text):
        self.setting(address).fill(text)
        self.press("Enter")

    def offered(self):
        expect(self("#picker")).to_be_visible()
        return self("#options b").all_inner_texts()

    def choose(self, name):
        assert name in self.offered()
        self("#search").fill(name)
        self.press("Enter")

    def drag(self, start, *stops):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        for stop in stops:
            self.page.mouse.move(*stop, steps=3)
        self.page.mouse.up()
        self.settle()

    def within(self, element, across=0.5, down=0.5):
        box = element.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def canvas(self, selector):
        address = self(selector).evaluate("canvas => canvas.toDataURL()")
        return np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))))

    def in_full_size(self):
        """At 100% and opaque, so that the canvas can be compared with labels."""
        self("#zoom").click()
        self("#opacity").evaluate(
            "own => { own.value = 1; own.dispatchEvent(new Event('input')); }"
        )
        self.settle()

    def picture_box(self):
        """Where the photograph is on the canvases."""
        rows, columns = np.nonzero(self.canvas("#photo")[..., 3])
        return np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]

    def drawn(self, layer="#result"):
        return self.canvas(layer)[self.picture_box()]

    def at(self, x, y):
        """The place on the page of a pixel's centre, at 100%."""
        rows, columns = self.picture_box()
        left, top = self.within(self("#viewer"), 0, 0)
        return left + columns.start + x + 0.5, top + rows.start + y + 0.5

    def shows(self, labels):
        return np.array_equal(self.drawn()[..., :3], distinct_colours(np.asarray(labels)))

    def save(self, name=None):
        """The command that the page shows, without its first word."""
        self.click("Save and run…")
        if name:
            self("#file-name").fill(name)
        self("#save").click()
        self.settle()
        return shlex.split(self("#command").inner_text())[1:]
