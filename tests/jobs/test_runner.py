import os
import pty
import re
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import flowseg
from flowseg.errors import CancelledError, UsageError
from tests.helpers import BLUE, COFFEE, RED, Listener, read_csv, read_json, save, stripes

PICTURES = [stripes(RED, BLUE, width=width) for width in (10, 11, 12)]
MAPS = [np.uint8(picture[..., 0] > 99) for picture in PICTURES]
CALLS = {
    "run": lambda **options: flowseg.run_batch("kotera", PICTURES, "out", **options),
    "fit": lambda **options: flowseg.fit("kotera", PICTURES, **options),
    "ablate": lambda **options: flowseg.ablate(
        {"pipeline": "kotera"}, "out", images=PICTURES, **options
    ),
    "score": lambda **options: flowseg.score(MAPS, MAPS, **options),
}


def subjects(listener):
    return [each[1] for each in listener.heard if each[0] == "planned" and "pooled" not in each[1]]


def test_every_command_has_the_same_options(cli):
    shared = {"--input", "--no-cache", "--jobs", "--scheduler", "--plugin", "--page", "--bits"}
    for command in CALLS:
        assert shared <= set(re.findall(r"--[\w-]+", cli(command, "--help").out))


@pytest.mark.parametrize("name", CALLS)
def test_an_observer_hears_the_same_from_workers(name):
    here, there = Listener(), Listener()
    CALLS[name](observer=here, cache=False, jobs=1)
    CALLS[name](observer=there, cache=False, jobs=2)
    assert subjects(here) == ["picture-1", "picture-2", "picture-3"]
    assert here.heard == there.heard


@pytest.mark.parametrize("name", CALLS)
def test_a_memory_cache_serves_each(name):
    memory, listener = flowseg.MemoryCache(), Listener()
    CALLS[name](cache=memory)
    CALLS[name](cache=memory, observer=listener)
    fitting = (
        {"density", "peaks", "synthesis", "seeds", "kmeans", "bayes"} if name == "fit" else set()
    )
    assert {each[1] for each in listener.heard if each[0] == "started"} == fitting
    assert not Path(".cache").exists()


def test_workers_use_the_disk_behind_a_memory_cache():
    CALLS["fit"](cache=flowseg.MemoryCache(disk="kept"), jobs=2)
    assert flowseg.Cache("kept").usage().entries


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("name", CALLS)
def test_each_can_be_cancelled_and_those_with_a_folder_resume(name, jobs):
    cancel, listener = threading.Event(), Listener()

    class Canceller(flowseg.Observer):
        def planned(self, subject, nodes):
            if subject == "picture-2":
                cancel.set()

    with pytest.raises(CancelledError):
        CALLS[name](observer=Canceller(), cancel=cancel, cache=False, jobs=jobs)
    CALLS[name](observer=listener, cache=False, jobs=1)
    finished = jobs if name in ("run", "ablate") else 0  # a worker's result is whole when heard of
    assert subjects(listener) == ["picture-1", "picture-2", "picture-3"][finished:]
    assert not Path("out/.flowseg-journal").exists()


def test_a_result_that_has_gone_since_the_interruption_is_made_again():
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        CALLS["run"](cancel=cancel, on_finished=lambda finished: cancel.set())
    Path("out/picture-1/labels.png").unlink()
    CALLS["run"]()
    assert Path("out/picture-1/labels.png").exists()
    assert len(read_csv("out/summary.csv")) == 6


def test_a_command_tells_notes_and_records_them_whether_or_not_they_are_cached(cli):
    for _ in range(2):
        ran = cli("run", "regions", save("a.png", PICTURES[0]), "--set", "cut.regions=9999")
        assert ran.err.startswith('a.png: node "cut": It gives')
        assert len(read_json("flowseg-out/a/run.json")["nodes"]["cut"]["notes"]) == 1


def test_a_terminal_shows_progress_and_redirected_output_stays_apart():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "flowseg", "run", "kotera", COFFEE.parent, "--explain"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as child:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # the child has closed its end
            while more := os.read(screen, 4096):
                shown += more
        assert child.stdout.read().count(b"\n  prefilter ") == 2
    os.close(screen)
    assert re.search(rb"Segmenting.*2/2.*report/preview", shown)


def test_an_interrupted_rerun_keeps_the_earlier_table_and_is_not_scored_as_one():
    pictures, cancel = dict(zip("abc", PICTURES)), threading.Event()
    flowseg.run_batch("kotera", pictures, "out")
    table = Path("out/summary.csv").read_bytes()
    with pytest.raises(CancelledError):
        flowseg.run_batch(
            "ichimura", pictures, "out", cancel=cancel, on_finished=lambda _: cancel.set()
        )
    assert [path.read_bytes() for path in Path("out").glob("*.csv")] == [table]
    assert not Path("out/summary.csv").exists()
    with pytest.raises(UsageError, match="different pipelines"):
        flowseg.score("out", MAPS[0])
    assert len(flowseg.score("out/*/labels.png", dict(zip("abc", MAPS))).by_file) == 3


@pytest.mark.parametrize(
    "slip",
    [{"cache": flowseg.MemoryCache}, {"observer": Listener}, {"observer": print}, {"cancel": True}],
)
def test_a_slip_in_an_option_is_named(slip):
    for call in (CALLS["run"], partial(flowseg.load("kotera").run, image=PICTURES[0])):
        with pytest.raises(UsageError, match=next(iter(slip))):
            call(**slip)
    assert not Path("out").exists()
