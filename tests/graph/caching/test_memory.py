import gc
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flowseg
from flowseg import nodes
from flowseg.values import Image, Labels, Value, array_of
from tests.graph.toys import Number, inflate, plus, single, start, times
from tests.helpers import BLUE, COFFEE, RED, coffee, computed, save, stripes


class Block(Value):
    per_pixel = True

    data: np.ndarray = array_of(np.uint8)


@flowseg.node
def block(number: Number, *, size: int = 100_000) -> Block:
    return Block(np.full(size, int(number.amount), np.uint8))


@flowseg.node
def total(block: Block, *, offset: float = 0) -> Number:
    return Number(float(block.data.sum()) + offset)


@pytest.fixture(scope="module")
def touched():
    """The files that Python opens or lists while this holds a list."""
    lists = []

    def on_event(event, arguments):
        if lists and event.partition(".")[0] in ("open", "os", "glob", "shutil"):
            lists[0].append((event, arguments[0]))

    sys.addaudithook(on_event)
    return lists


def test_moving_the_cut_reruns_the_cut_alone_and_touches_no_disk(touched, monkeypatch):
    regions, memory, picture = flowseg.load("regions"), flowseg.MemoryCache(), coffee()
    regions.run(image=picture, cache=memory)
    with monkeypatch.context() as patch:
        touched.append([])
        patch.setattr("os.stat", lambda path, **_: touched[0].append(path))
        result = regions.set("cut", level=0.05).run(image=picture, cache=memory)
        assert touched.pop() == []
    assert computed(result) == ["cut"]
    assert result.nodes["cut"].reason == "setting level changed from 0.16 to 0.05"
    expected = regions.set("cut", level=0.05).run(image=picture, cache=False)
    assert result["labels"] == expected["labels"]
    assert not list(Path().iterdir())


def test_what_the_disk_rebuilds_is_kept_and_a_file_is_decoded_once(monkeypatch):
    kotera, memory = flowseg.load("kotera"), flowseg.MemoryCache()
    kotera.run(image=COFFEE, cache=memory)
    monkeypatch.delattr("flowseg.files.File.decode")
    result = kotera.set("bayes", floor=3).run(image=COFFEE, cache=memory, keep=["preview"])
    assert computed(result) == ["bayes", "classify", "labels", "report/preview"]


def test_a_rewritten_file_is_read_again():
    kotera, memory = flowseg.load("kotera"), flowseg.MemoryCache()
    for colours in ([RED], [RED, BLUE]):
        labels = kotera.run(image=save("a.png", stripes(*colours)), cache=memory)["labels"]
        assert labels.highest == len(colours)


def test_memory_before_disk():
    pipeline = single(inflate).add("after", plus, number="it").output(y="after")
    pipeline.run(x=Number(1), cache=flowseg.MemoryCache(disk="kept"))
    assert computed(pipeline.run(x=Number(1), cache="kept")) == []

    fresh = flowseg.MemoryCache(disk="kept")
    assert computed(pipeline.set("after", amount=5).run(x=Number(1), cache=fresh)) == [
        "it",
        "after",
    ]
    assert computed(pipeline.run(x=Number(1), cache=fresh)) == []
    flowseg.Cache("kept").clear()
    assert pipeline.run(x=Number(1), cache=fresh).nodes["after"].status == "cached"
    assert computed(pipeline.set("after", amount=6).run(x=Number(1), cache=fresh)) == ["after"]


def test_the_values_used_least_recently_go_and_are_rebuilt_only_if_needed():
    memory = flowseg.MemoryCache("250kB")
    pipeline = single(block).add("sum", total, block="it").output(y="sum")

    def run(amount, offset):
        return computed(pipeline.set("sum", offset=offset).run(x=Number(amount), cache=memory))

    assert run(1, 0) == run(2, 0) == ["it", "sum"]
    assert run(1, 1) == ["sum"]
    assert run(3, 0) == ["it", "sum"]
    assert run(1, 2) == ["sum"]
    assert run(2, 1) == ["it", "sum"]
    large = pipeline.set("it", size=300_000)
    assert [computed(large.run(x=Number(1), cache=memory)) for _ in "12"] == [["it", "sum"], []]


@given(st.sampled_from([0, 3000, 30_000, 250_000]), st.lists(st.tuples(*[st.integers(0, 3)] * 3)))
def test_any_limit_holds_and_changes_no_result(limit, runs):
    memory = flowseg.MemoryCache(limit)
    pipeline = start().add("a", times, number="x").add("b", block, number="a")
    pipeline = pipeline.add("c", total, block="b").output(y="c")
    for amount, factor, offset in runs:
        edited = pipeline.edit(set={"a.factor": factor, "c.offset": offset})
        result = edited.run(x=Number(amount), cache=memory)
        assert result["y"].amount == 100_000 * amount * factor + offset
        assert memory.usage().bytes <= limit
    memory.clear()
    assert memory.usage() == (0, 0)


def test_its_count_of_bytes_is_what_it_holds():
    regions, memory = flowseg.load("regions"), flowseg.MemoryCache()
    regions.run(image=coffee(2), cache=memory)
    memory.clear()
    tracemalloc.start()
    regions.run(image=coffee(2), cache=memory)
    gc.collect()
    counted, full = memory.usage().bytes, tracemalloc.get_traced_memory()[0]
    memory.clear()
    freed = full - tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert counted == pytest.approx(freed, rel=0.05)


def test_an_array_that_the_caller_reuses_changes_nothing_that_is_held():
    cut = flowseg.Pipeline({"image": Image}).add("cut", nodes.remove_backdrop, image="image")
    memory, frame = flowseg.MemoryCache(), stripes(RED, BLUE, RED)
    cut.output(out="cut").run(image=frame, cache=memory)
    frame[:] = 0
    result = cut.output(out="cut").run(image=stripes(RED, BLUE, RED), cache=memory)
    assert computed(result) == []
    assert (result["out"].pixels == stripes(RED, BLUE, RED)).all()


def test_nor_does_an_array_that_a_node_lets_out(monkeypatch):
    @flowseg.node
    def leaky(number: Number) -> Labels:
        ids = np.ones((2, 2), np.int32)
        flowseg.leaked.append(ids)  # a library's attribute, which no fingerprint looks into
        return Labels(ids)

    monkeypatch.setattr(flowseg, "leaked", [], raising=False)
    memory = flowseg.MemoryCache()
    single(leaky).run(x=Number(0), cache=memory)
    flowseg.leaked[0][:] = 7
    result = single(leaky).run(x=Number(0), cache=memory)
    assert (computed(result), result["y"].highest) == ([], 1)


def test_nor_does_a_change_to_a_result():
    kotera, memory = flowseg.load("kotera"), flowseg.MemoryCache()
    for _ in range(3):
        result = kotera.run(image=stripes(RED, BLUE), cache=memory, keep=["classes"])
        assert result["classes"].columns.pop("pixels").tolist() == [240, 240]
        with pytest.raises(ValueError, match="WRITEABLE"):
            np.asarray(result["labels"]).setflags(write=True)


def test_a_value_that_cannot_be_measured_is_not_held():
    class Bag(Value):
        things: set

    @flowseg.node
    def bag(number: Number) -> Bag:
        return Bag({number.amount})

    memory = flowseg.MemoryCache()
    single(bag).run(x=Number(1), cache=memory)["y"].things.add(2)
    assert single(bag).run(x=Number(1), cache=memory)["y"].things == {1}


@pytest.mark.parametrize("limit", ["2MB", "4MB", "6MB", "8MB", "12MB"])
def test_a_result_does_not_push_out_what_it_is_made_from(limit):
    regions, memory = flowseg.load("regions"), flowseg.MemoryCache(limit)
    picture = coffee().repeat(2, axis=0).repeat(2, axis=1)  # its labels take 3.8 MB
    for level in (0.1, 0.2, 0.3):
        result = regions.set("cut", level=level).run(image=picture, cache=memory)
    assert set(computed(result)) <= {"lab", "hierarchy", "cut"}
