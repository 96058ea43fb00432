"""flowseg edit in Chromium: from a slider's move to the screen, and memory over many moves."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import large_path, ms, print_table, val_paths

LAPTOP = {"width": 1366, "height": 768}
MOVES = 60
CASES = [
    ("colours", "rare.power", None),
    ("colours", "rare.power", "rare"),
    ("colours", "prefilter.contrast", "prefilter"),
    ("regions", "cut.level", None),
    ("regions", "edges.sigma", None),
    ("regions", "edges.sigma", "edges"),
]
"""A pipeline, the setting that moves, and the node that is selected."""

# A frame is on the screen by the time that the one after it begins.
_WATCH = """async () => {
  const connection = await import("./connection.js");
  const canvas = document.getElementById("result");
  const frame = () => new Promise(requestAnimationFrame);
  window.drawn = 0;
  addEventListener("input", ({ timeStamp }) => {
    const before = connection.lastRequest;
    window.outcome = new Promise((resolve) => (window.awaited = { timeStamp, before, resolve }));
  }, true);
  new MutationObserver(async () => {
    const { timeStamp, before, resolve } = window.awaited ?? {};
    window.drawn++;
    if (!(canvas.dataset.request > before)) return;
    await frame();
    await frame();
    const nodes = Object.values(connection.told.get("run").nodes);
    window.lag = (performance.now() - timeStamp) / 1000;
    resolve([window.lag, nodes.reduce((sum, n) => sum + n.seconds, 0)]);
  }).observe(canvas, { attributeFilter: ["data-request"] });
}"""


@contextmanager
def _editing(pipeline: str, pictures: list[Path]) -> Iterator[tuple[Any, int]]:
    """The page, and the server's process."""
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "flowseg", "edit", pipeline, *map(str, pictures)]
    pipes: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*command, "--no-browser"], **pipes) as server, sync_playwright() as tool:
        try:
            browser = tool.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport=LAPTOP)
            page.goto(server.stdout.readline().strip())
            _settle(page)
            page.evaluate(_WATCH)
            yield page, server.pid
        finally:
            server.terminate()


def _settle(page: Any) -> None:
    page.wait_for_timeout(100)
    page.wait_for_selector("#app[aria-busy=false]", timeout=120_000)


class _Slider:
    """It is moved with the mouse."""

    def __init__(self, page: Any, setting: str) -> None:
        self.page = page
        self.element = page.locator(f'[data-setting="{setting}"] [type=range]')

    def __enter__(self) -> "_Slider":
        self.element.hover()
        self.box = self.element.bounding_box()
        self.page.mouse.down()
        _settle(self.page)
        return self

    def __exit__(self, *_: object) -> None:
        self.page.mouse.up()

    def move(self, share: float) -> None:
        left, top, width, height = (self.box[key] for key in ("x", "y", "width", "height"))
        self.page.mouse.move(left + 10 + share * (width - 20), top + height / 2)

    def timed_move(self, share: float) -> list[float]:
        """The seconds until it shows, and those of the nodes that ran."""
        self.move(share)
        return self.page.evaluate("window.outcome")


def _places(random: np.random.Generator, count: int) -> Any:
    """By turns in the lower half and the upper, so that each is a change."""
    return (np.arange(count) % 2 * 0.55 + random.uniform(0, 0.45, count)).tolist()


def _sets(data: Path) -> dict[str, list[Path]]:
    small = val_paths(data)[40:48]
    return {"0.15 MP": small, "8 MP": [large_path(data), *small[:3]]}


def moves(data: Path) -> None:
    """A pause of up to 0.3 s comes before each, so that some meet the work that follows a move."""
    rows, random = [], np.random.default_rng(0)
    for size, pictures in _sets(data).items():
        for pipeline, setting, selected in CASES:
            with _editing(pipeline, pictures) as (page, _):
                if selected:
                    page.click(f'.row[data-node="{selected}"] .head')
                    _settle(page)
                with _Slider(page, setting) as slider:
                    times = []
                    for share in _places(random, MOVES):
                        time.sleep(random.uniform(0, 0.3))
                        times.append(slider.timed_move(share))
            whole, nodes = np.transpose(times)
            figures = [np.median(nodes), *np.percentile(whole - nodes, [50, 90, 100])]
            rows.append([size, f"`{pipeline}`, `{setting}`", selected or "", *map(ms, figures)])
    header = ["Size", "Moved", "Selected", "Nodes, ms", "More, median", "9 in 10", "Worst"]
    print_table(header, rows)


def drags(data: Path) -> None:
    """Three seconds of moves at 60 a second. Then a thousand moves, each of which is run."""
    import psutil

    rows, random = [], np.random.default_rng(0)
    for size, pictures in _sets(data).items():
        with _editing("colours", pictures) as (page, process):
            with _Slider(page, "rare.power") as slider:
                before, started = page.evaluate("window.drawn"), time.perf_counter()
                for step in range(180):
                    time.sleep(max(started + step / 60 - time.perf_counter(), 0))
                    slider.move(step / 180)
                _settle(page)
                drawn = page.evaluate("window.drawn") - before
                lag = page.evaluate("window.lag")
            held = []
            for setting in ["prefilter.contrast", "seeds.gain", "rare.power", "samples.cell"] * 5:
                with _Slider(page, setting) as slider:
                    for share in _places(random, 50):
                        slider.timed_move(share)
                page.request_gc()
                heap = page.evaluate("performance.memory.usedJSHeapSize")
                held.append(
                    f"{psutil.Process(process).memory_info().rss / 1e6:,.0f} + {heap / 1e6:.0f}"
                )
        rows.append([size, drawn, ms(lag), held[1], held[9], held[19]])
    memory = [f"MB after {count:,}" for count in (100, 500, 1000)]
    print_table(["Size", "Pictures drawn", "Last move to last picture, ms", *memory], rows)
