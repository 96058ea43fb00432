import shutil
from contextlib import ExitStack

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import sync_playwright

from flowseg.editor import Editor
from tests.editor.driving import Driver
from tests.helpers import ROOT, coffee, save


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Open an address. The page must raise no error, and ask nothing of any other server."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []

    def open_page(address, editor=None):
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.goto(address)
        driver = Driver(page, editor)
        driver.settle()
        return driver

    yield open_page
    context.close()
    assert not faults


@pytest.fixture
def edit(visit, caplog):
    """Start an editor, and open its page. No error may reach its log."""
    with ExitStack() as stack:

        def start(*arguments, **options):
            editor = stack.enter_context(Editor(*arguments, **options))
            return visit(editor.address, editor)

        yield start
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
def photos():
    cat = np.asarray(PIL.Image.open(ROOT / "examples/chelsea.jpg"))[::3, ::3]
    return [save("photos/a.png", coffee(3)), save("photos/b.png", cat)]
