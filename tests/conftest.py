import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from flowseg.cli import main
from flowseg.compose.catalogue import PLUGINS, known_nodes
from flowseg.graph.node import DECLARED

os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=1000
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("learned") and not (
        find_spec("torch") and find_spec("transformers")
    ):
        pytest.skip("the learned extra is not installed")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own cache and working folder, and leaves no node behind."""
    monkeypatch.setenv("FLOWSEG_CACHE_DIR", str(tmp_path / ".cache"))
    monkeypatch.chdir(tmp_path)
    declared = dict(known_nodes())
    yield
    DECLARED.clear()
    DECLARED.update(declared)
    PLUGINS.clear()


@pytest.fixture(scope="session")
def data():
    if "FLOWSEG_TEST_DATA" not in os.environ:
        pytest.skip("FLOWSEG_TEST_DATA does not name the folder of public test data")
    return Path(os.environ["FLOWSEG_TEST_DATA"])


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def browse():
    """Open a file in headless Chromium. It must raise no error and use no network."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(offline=True), []
        page.on("pageerror", faults.append)
        page.on("requestfailed", lambda request: faults.append(request.url))

        def open_file(path):
            page.goto(Path(path).resolve().as_uri())
            return page

        yield open_file
        browser.close()
    assert not faults
