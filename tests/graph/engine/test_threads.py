"""Several threads run pipelines at once, and none is blamed for what another does."""

import functools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import scipy.stats

import flowseg
from flowseg.base import startup
from tests.graph.toys import Number, single
from tests.helpers import COFFEE, coffee, python, segment


@flowseg.node
def pure(number: Number) -> Number:
    flowseg.note("halfway")
    return Number(float(np.random.default_rng(0).normal(number.amount)))


@functools.cache
def share_below(amount):
    return float(scipy.stats.norm.cdf(amount))


@flowseg.node
def pure_with_scipy(number: Number) -> Number:
    flowseg.note("halfway")
    return Number(share_below(number.amount))


@flowseg.node
def reader(number: Number) -> Number:
    flowseg.note("reading")
    return Number(float(Path("amount").read_text()))


@flowseg.node
def drawer(number: Number) -> Number:
    return Number(float(scipy.stats.norm.rvs()))


def meanwhile(node, deed):
    """The node's record, from a run during which another thread, that was there before, acts."""
    with ThreadPoolExecutor(1) as other:
        other.submit(int).result()

        class Interleaver(flowseg.Observer):
            def noted(self, node, text):
                other.submit(deed).result()

        return single(node).run(x=Number(1), observer=Interleaver()).nodes["it"]


DEEDS = {
    "reading a file": lambda: Path("amount").read_text(),
    "segmenting a file": lambda: segment("kotera", COFFEE),
    "a node that reads": lambda: single(reader).run(x=Number(0)),
    "drawing": lambda: np.random.random(),
    "a node that draws": lambda: single(drawer).run(x=Number(0)),
}


@pytest.mark.parametrize("deed", DEEDS)
def test_what_another_thread_does_is_not_held_against_a_node(deed):
    Path("amount").write_text("3")
    assert meanwhile(pure, DEEDS[deed]).notes == ("halfway",)
    assert single(pure).run(x=Number(1)).nodes["it"].status == "cached"


def test_a_draw_that_could_be_the_nodes_own_costs_only_that_result():
    assert "random state" in meanwhile(pure_with_scipy, DEEDS["drawing"]).reason
    statuses = [single(pure_with_scipy).run(x=Number(1)).nodes["it"].status for _ in range(2)]
    assert statuses == ["computed", "cached"]


def test_a_way_to_numpys_global_state_is_still_watched():
    @flowseg.node
    def sly(number: Number) -> Number:
        module = np.random
        return Number(float(module.normal()))

    assert len({single(sly).run(x=Number(0))["y"].amount for _ in range(2)}) == 2


def read_amount():
    with open("tnuoma"[::-1]) as file:  # noqa: PTH123  (a name that no sign gives away)
        return float(*file)


@functools.cache
def lasting_pool():
    return ThreadPoolExecutor(1)


def in_a_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def amounts_after_edits(node, before=()):
    found = []
    for settings in before:
        single(node, **settings).run(x=Number(0))
    for amount in (1, 2):
        Path("amount").write_text(str(amount))
        found.append(single(node).run(x=Number(0))["y"].amount)
    return found


def test_the_threads_that_a_node_starts_are_its_own():
    @flowseg.node
    def threaded(number: Number) -> Number:
        return Number(in_a_thread(lambda: in_a_thread(read_amount)))

    assert amounts_after_edits(threaded) == [1, 2]


def test_so_are_those_that_an_earlier_call_started():
    @flowseg.node
    def pooled(number: Number, *, reads: bool = True) -> Number:
        return Number(lasting_pool().submit(read_amount if reads else float).result())

    assert amounts_after_edits(pooled, before=[{"reads": False}]) == [1, 2]


def test_so_are_those_of_a_pool_that_another_node_started():
    @flowseg.node
    def starter(number: Number) -> Number:
        return Number(lasting_pool().submit(float).result())

    @flowseg.node
    def borrower(number: Number) -> Number:
        return Number(lasting_pool().submit(read_amount).result())

    single(starter).run(x=Number(0))
    assert amounts_after_edits(borrower) == [1, 2]
    assert single(starter).run(x=Number(0)).nodes["it"].status == "cached"


@functools.cache
def remembered_draw():
    return float(scipy.stats.norm.rvs())


def test_a_memoiser_does_not_hide_a_draw():
    @flowseg.node
    def remembering(number: Number) -> Number:
        return Number(remembered_draw())

    assert len({single(remembering).run(x=Number(0))["y"].amount for _ in range(3)}) == 3


def test_so_is_the_pool_of_a_library_that_it_uses(monkeypatch):
    library = ModuleType("pooling")
    library.__file__ = "/site-packages/pooling.py"
    library.pool = ThreadPoolExecutor(1)
    exec("def call(work): return pool.submit(lambda: work()).result()", vars(library))
    library.call(int)
    monkeypatch.setitem(sys.modules, "pooling", library)
    monkeypatch.setattr("flowseg.graph.caching.libraries.versions_behind", lambda package: {})

    @flowseg.node
    def through_library(number: Number) -> Number:
        return Number(library.call(read_amount))

    assert amounts_after_edits(through_library) == [1, 2]


def test_another_threads_compiling_does_not_lower_a_nodes_cost():
    def compile_something():
        with startup.counted():
            threading.Event().wait(0.01)

    record = meanwhile(pure, compile_something)
    assert record.cost == record.seconds


@pytest.mark.parametrize("limit", ["1GB", "3MB"])
def test_threads_that_share_a_cache_get_their_own_results(limit):
    memory = flowseg.MemoryCache(limit, disk=True)
    runs = [(name, step) for name in ("kotera", "regions", "ichimura-full") for step in (3, 4, 5)]
    expected = [segment(name, coffee(step)) for name, step in runs]

    def run(index):
        name, step = runs[index % len(runs)]
        return flowseg.load(name).run(image=coffee(step), cache=memory)["labels"]

    with ThreadPoolExecutor(6) as pool:
        for index, labels in enumerate(pool.map(run, range(8 * len(runs)))):
            assert (labels.ids == expected[index % len(runs)]).all()
    assert memory.usage().bytes <= memory.limit


COLD_START = """
import sys, flowseg
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-5)
def run(name):
    reports = ["classes", "preview", "regions", "outlines"]
    return flowseg.load(name).run(image=sys.argv[1], keep=reports)["labels"].highest
with ThreadPoolExecutor(8) as pool:
    counts = list(pool.map(run, ["kotera", "regions", "ichimura-full", "mean-shift"] * 2))
assert counts[:4] == counts[4:]
"""


def test_threads_may_be_the_first_to_use_anything():
    python("-c", COLD_START, COFFEE)
