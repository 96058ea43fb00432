import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import flowseg
from tests.helpers import COFFEE, coffee, computed, python

posix = pytest.mark.skipif(os.name != "posix", reason="needs resource limits and signals")

RUNS = """
import sys, flowseg, numpy, PIL.Image
picture, kotera = numpy.asarray(PIL.Image.open(sys.argv[1])), flowseg.load("kotera")
def check(crop, cache=True):
    image = picture[crop : crop + 100, :150]
    assert dict(kotera.run(image=image, cache=cache)) == dict(kotera.run(image=image, cache=False))
"""


def entries():
    return sorted((flowseg.Cache().folder / "entries").glob("*.flowseg"))


def run(**options):
    return flowseg.load("kotera").run(image=coffee()[:100, :150], keep=["samples"], **options)


def flip(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place:][1:]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-1],
        lambda content: flip(content, 60),
        lambda content: flip(content, -9),
        lambda content: bytes(len(content)),
    ],
)
def test_a_damaged_entry_is_a_miss_and_is_mended(damage):
    expected = dict(run())
    for path in entries():
        path.write_bytes(damage(path.read_bytes()))
    again = run()
    assert dict(again) == expected
    assert {"samples", "labels"} <= set(computed(again))
    assert computed(run()) == []


def test_an_entry_under_anothers_name_is_a_miss():
    expected, contents = dict(run()), [path.read_bytes() for path in entries()]
    for path, content in zip(entries(), [*contents[1:], contents[0]]):
        path.write_bytes(content)
    assert dict(run()) == expected


@posix
def test_a_run_killed_in_the_middle_of_a_write():
    # The kernel kills the process as a file passes the size limit.
    limit = "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); "
    limit += "resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
    limit += "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    expected = dict(run(cache=False))
    killed = subprocess.run(
        [sys.executable, "-c", f"{RUNS}check(0, False)\n{limit}\ncheck(0)", COFFEE]
    )
    assert killed.returncode < 0
    (partial,) = flowseg.Cache().folder.rglob("*.partial")
    assert dict(run()) == expected
    os.utime(partial, (0, 0))
    flowseg.Cache().prune()
    assert not partial.exists()


@posix
@pytest.mark.parametrize("room", [0, 10_000])
def test_a_full_disk_costs_the_cache_and_not_the_run(room):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    python("-c", f"{RUNS}check(0, False)\n{limit}\ncheck(0); check(0)", COFFEE)
    assert not list(flowseg.Cache().folder.rglob("*.partial"))
    assert "labels" in computed(run())


def test_a_folder_that_cannot_be_made_costs_only_the_cache():
    Path("file").touch()
    assert dict(run(cache="file/cache")) == dict(run(cache=False))


def test_eight_processes_share_one_cache_while_it_evicts(monkeypatch):
    run(cache=False)
    monkeypatch.setenv("FLOWSEG_CACHE_LIMIT", "700kB")
    script = RUNS + "for turn in range(30): check((turn * int(sys.argv[2])) % 11)"
    processes = [
        subprocess.Popen([sys.executable, "-c", script, COFFEE, str(n + 1)]) for n in range(8)
    ]
    assert [process.wait() for process in processes] == [0] * 8
    assert 0 < flowseg.Cache().usage().bytes < 1_400_000


def test_the_least_recently_used_go_first():
    cache, keys = flowseg.Cache("lru", limit=100_000), [f"{n:064x}" for n in range(5)]
    for age, key in enumerate(keys[:4]):
        cache.write(key, "data", [np.zeros(20_000, np.uint8)])
        os.utime(cache.folder / f"entries/{key}.flowseg", (age, age))
    cache.peek(keys[0])
    cache.write(keys[4], "data", [np.zeros(20_000, np.uint8)])
    assert [bool(cache.read(key)) for key in keys] == [True, False, True, True, True]


def test_info_prune_and_clear_touch_only_the_caches_own_files(cli):
    run()
    strangers = [flowseg.Cache().folder / "notes.txt", flowseg.Cache().folder / "entries/a.flowseg"]
    count = len(entries())
    for path in strangers:
        path.write_text("mine")
    assert f"{count} entries" in cli("cache", "info").out
    assert cli("cache", "prune", "--size", "30kB").status == 0
    assert 0 < flowseg.Cache().usage().bytes <= 30_000
    assert cli("cache", "prune", "--size", "lots").status == 2
    assert cli("cache", "clear").status == 0
    assert flowseg.Cache().usage() == (0, 0)
    assert all(path.exists() for path in strangers)
