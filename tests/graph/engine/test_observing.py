import threading
from pathlib import Path

import pytest

import flowseg
from flowseg.errors import CancelledError, NodeError
from tests.graph.toys import Number, divide, inflate, plus, single
from tests.helpers import BLUE, RED, Listener, computed, stripes


@flowseg.node(store=False)
def chatty(number: Number) -> Number:
    flowseg.note(f"It was given {number.amount}.")
    return number


@pytest.fixture(params=["disk", "memory", "both"])
def cache(request):
    return request.param == "disk" or flowseg.MemoryCache(disk=request.param == "both")


def heard(pipeline, **options):
    listener = Listener()
    pipeline.run(x=Number(1), observer=listener, **options)
    return listener.heard


def test_starts_ends_and_notes_which_are_cached_with_the_value(cache):
    pipeline = single(chatty).add("after", plus, number="it").output(y="after")
    assert heard(pipeline, cache=cache) == [
        ("planned", 'input "x"', ["it", "after"]),
        ("started", "it"),
        ("noted", "it", "It was given 1."),
        ("finished", "it", "computed"),
        ("started", "after"),
        ("finished", "after", "computed"),
    ]
    assert heard(pipeline, cache=cache)[1:] == [
        ("noted", "it", "It was given 1."),
        ("finished", "it", "cached"),
        ("finished", "after", "cached"),
    ]
    records = pipeline.run(x=Number(1), cache=cache).nodes
    assert (records["it"].notes, records["after"].notes) == (("It was given 1.",), ())


def test_a_node_that_is_rebuilt_tells_its_note_once():
    pipeline = single(chatty).add("after", plus, number="it").output(y="after")
    pipeline.run(x=Number(1))
    of_it = [each[::2] for each in heard(pipeline.set("after", amount=2)) if each[1] == "it"]
    assert of_it == [
        ("noted", "It was given 1."),
        ("finished", "cached"),
        ("started",),
        ("finished", "computed"),
    ]


def test_a_failure_is_told_and_raised():
    listener = Listener()
    with pytest.raises(NodeError) as caught:
        single(divide, by=0).run(x=Number(1), observer=listener)
    assert listener.heard[1:] == [("started", "it"), ("failed", "it", str(caught.value))]


def test_a_note_outside_a_run_is_logged(caplog):
    chatty(Number(3))
    assert caplog.messages == ["It was given 3."]


def test_what_an_observer_reads_is_not_held_against_the_node():
    class Reader(flowseg.Observer):
        def noted(self, node, text):
            Path("log.txt").read_text()

    Path("log.txt").touch()
    pipeline = single(chatty).add("after", plus, number="it").output(y="after")
    pipeline.run(x=Number(1), observer=Reader())
    assert computed(pipeline.run(x=Number(1))) == []


def test_a_cancelled_run_stops_before_its_next_node_and_keeps_what_it_finished(cache):
    cancel = threading.Event()

    class Canceller(Listener):
        def started(self, node):
            cancel.set()

    pipeline = single(plus).add("after", plus, number="it").output(y="after")
    listener = Canceller()
    with pytest.raises(CancelledError):
        pipeline.run(x=Number(1), cache=cache, observer=listener, cancel=cancel)
    assert listener.heard[1:] == [("finished", "it", "computed")]
    assert computed(pipeline.run(x=Number(1), cache=cache)) == ["after"]


def test_rebuilding_can_be_cancelled_too():
    pipeline = single(inflate).add("after", inflate, number="it").output(y="after")
    pipeline.run(x=Number(1))
    cancel, started = threading.Event(), []

    class Canceller(flowseg.Observer):
        def started(self, node):
            started.append(node)
            cancel.set()

    with pytest.raises(CancelledError):
        pipeline.run(x=Number(1), observer=Canceller(), cancel=cancel)
    assert started == ["it"]


def test_inputs_may_have_the_options_names():
    pipeline = flowseg.Pipeline({"observer": Number, "cancel": Number})
    pipeline = pipeline.add("sum", plus, number="observer", other="cancel").output(y="sum")
    assert pipeline.run(observer=Number(1), cancel=Number(2))["y"] == Number(4)


def test_a_cut_says_so_if_it_cannot_give_as_many_regions_as_asked():
    def notes(regions):
        pipeline = flowseg.load("regions").set("cut", regions=regions)
        result = pipeline.run(image=stripes(RED, BLUE))
        return result["labels"].highest, result.nodes["cut"].notes

    assert notes(2) == (2, ())
    most, (note,) = notes(9999)
    assert note == f"It gives {most} regions, as this hierarchy has 1 to {most}."


def test_an_observers_error_is_its_own():
    class Broken(flowseg.Observer):
        def noted(self, node, text):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        single(chatty).run(x=Number(1), observer=Broken())
