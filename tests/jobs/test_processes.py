import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import scipy.special

import flowseg
from flowseg.errors import UsageError
from flowseg.values import Image, Labels, Score
from tests.helpers import BLUE, GREEN, RED, python, read_json, save, stripes


def test_a_picture_that_kills_its_worker_fails_alone():
    @flowseg.node
    def fatal(labels: Labels) -> Labels:
        return os._exit(1) if labels.highest == 2 else labels

    paths = [save(f"{n}.png", stripes(*[RED, BLUE, GREEN][:n])) for n in (1, 2, 3)]
    batch = flowseg.run_batch(flowseg.load("kotera").swap("labels", fatal), paths, "out", jobs=2)
    assert [each.error and "worker died" in each.error for each in batch] == [None, True, None]


def test_a_patched_library_keeps_a_long_batch_in_this_process(monkeypatch):
    @flowseg.node
    def gamma(image: Image) -> Score:
        return Score(scipy.special.gamma(1))

    monkeypatch.setenv("FLOWSEG_THREADS", "2")
    monkeypatch.setattr(scipy.special, "gamma", lambda _: 7)
    pipeline = flowseg.Pipeline({"image": Image}).add("it", gamma, image="image").output(it="it")
    paths = [save(f"{index}.png", stripes(RED)) for index in range(32)]
    flowseg.run_batch(pipeline, paths, "out", cache=False)
    assert read_json("out/31/it.json")["value"] == 7
    with pytest.raises(UsageError, match=r"replaced scipy\.special\.gamma"):
        flowseg.run_batch(pipeline, paths, "out", jobs=2)


BUSY = """
import os, pathlib, flowseg
from flowseg.values import Image
@flowseg.node
def busy(image: Image) -> Image:
    pathlib.Path(f"{os.getpid()}.busy").touch()
    return sum(range(10**14))  # holds the GIL
pipeline = flowseg.Pipeline({"image": Image}).add("it", busy, image="image").output(it="it")
flowseg.run_batch(pipeline, ["a.png", "b.png"], "out", jobs=2)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker needs the GIL to notice")
def test_no_worker_outlives_a_parent_that_is_killed():
    for name in "ab":
        save(f"{name}.png", stripes(RED))
    parent = subprocess.Popen([sys.executable, "-c", BUSY], stderr=subprocess.DEVNULL)
    while len(list(Path().glob("*.busy"))) < 2:
        assert parent.poll() is None
        time.sleep(0.05)
    children = psutil.Process(parent.pid).children(recursive=True)
    parent.kill()
    parent.wait()

    def alive():
        return [each for each in children if each.is_running() and each.status() != "zombie"]

    deadline = time.monotonic() + 60
    while (left := alive()) and time.monotonic() < deadline:
        time.sleep(0.1)
    for child in left:
        child.kill()
    assert not left
    assert not flowseg.run_batch("kotera", "a.png", "out")[0].error  # nor does its lock


QUOTA = """
import builtins, io, os
real_open, real_exists, limit = builtins.open, os.path.exists, "/sys/fs/cgroup/cpu.max"
def fake_open(name, *given, **more):
    return io.StringIO("{} 100000") if name == limit else real_open(name, *given, **more)
builtins.open = fake_open
os.path.exists = lambda name: name == limit or real_exists(name)
os.cpu_count, os.sched_getaffinity = lambda: 64, lambda _: set(range(32))
from flowseg.base import threads
print(threads.available())
"""


@pytest.mark.parametrize(("quota", "expected"), [(50_000, 1), (300_000, 3), ("max", 32)])
def test_threads_respect_a_containers_quota(quota, expected, monkeypatch):
    monkeypatch.delenv("FLOWSEG_THREADS", raising=False)
    assert int(python("-c", QUOTA.format(quota))) == expected
