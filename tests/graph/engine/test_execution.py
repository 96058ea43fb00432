import weakref
from pathlib import Path

import numpy as np
import pytest

import flowseg
from flowseg.errors import NodeError, UsageError
from flowseg.graph.engine import executor
from flowseg.values import Labels
from tests.graph.toys import Division, Number, divide, inflate, plus, single, start, times
from tests.helpers import computed


def chain(node, length):
    nodes = {
        f"n{i}": {"use": node, "in": {"number": f"n{i - 1}" if i else "x"}} for i in range(length)
    }
    return start().extend({"nodes": nodes, "outputs": {"y": f"n{length - 1}"}})


def test_a_node_stays_a_plain_function_with_checked_settings():
    assert plus(Number(1), amount=np.int64(4)) == Number(5)
    with pytest.raises(ValueError, match="valid number"):
        plus(Number(1), amount="four")


def test_outputs_optional_ports_and_unneeded_nodes():
    pipeline = (
        start()
        .add("parts", divide, number="x")
        .add("unused", times, number="x")
        .add("sum", plus, number="parts", other="parts.remainder", amount=0)
        .output(y="sum")
    )
    result = pipeline.run(x=Number(14), keep=["parts.remainder"])
    assert dict(result) == {"y": Number(6), "parts.remainder": Number(2)}
    assert list(result.nodes) == ["parts", "sum"]


@pytest.mark.parametrize("cache", [False, True])
def test_values_are_freed_after_their_last_use(cache, monkeypatch):
    made, alive, invoke = [], [], executor.invoke

    def watched(*arguments):
        alive.append(sum(reference() is not None for reference in made))
        outputs = invoke(*arguments)
        made.extend(map(weakref.ref, outputs))
        return outputs

    monkeypatch.setattr(executor, "invoke", watched)
    chain(plus, 6).run(x=Number(0), cache=cache)
    assert alive == [0, 1, 1, 1, 1, 1]


def test_an_unchanged_output_reruns_nothing_after_it():
    pipeline = single(divide).add("after", plus, number="it.quotient").output(y="after")
    pipeline.run(x=Number(7))
    assert computed(pipeline.run(x=Number(8))) == ["it"]


def test_a_warm_run_loads_only_what_was_asked_for(monkeypatch):
    pipeline, read, original = chain(plus, 5), [], flowseg.Cache.read
    pipeline.run(x=Number(0))
    monkeypatch.setattr(flowseg.Cache, "read", lambda *given: read.append(1) or original(*given))
    assert pipeline.run(x=Number(0))["y"] == Number(5)
    assert len(read) == 1


def test_what_is_not_stored_is_rebuilt_once_and_only_on_demand(monkeypatch):
    pipeline = (
        single(inflate)
        .add("left", inflate, number="it")
        .add("right", inflate, number="it")
        .add("one", times, number="left")
        .add("two", times, number="right", factor=3)
        .output(y="one", z="two")
    )
    pipeline.run(x=Number(1))
    assert computed(pipeline.run(x=Number(1))) == []
    ran, invoke = [], executor.invoke
    monkeypatch.setattr(
        executor, "invoke", lambda task, *rest: ran.append(task.name) or invoke(task, *rest)
    )
    pipeline.set("one", factor=5).set("two", factor=7).run(x=Number(1))
    assert ran.count("it") == 1


def test_a_chain_of_ten_thousand_nodes_runs():
    assert chain(plus, 10_000).run(x=Number(0), cache=False)["y"] == Number(10_000)
    rebuilt = chain(inflate, 3000)
    assert [rebuilt.run(x=Number(4))["y"].amount for _ in range(2)] == [4, 4]


def test_a_failure_names_the_node_its_input_and_the_users_line():
    pipeline = single(plus).add("bad", divide, number="it", by=0).output(y="bad")
    with pytest.raises(NodeError) as caught:
        pipeline.run(x=Number(1))
    message = str(caught.value)
    assert message.startswith('input "x": node "bad" (divide) raised ZeroDivisionError.')
    assert "number = Number(amount=2)" in message
    assert f'File "{Path(__file__).parent.with_name("toys.py")}"' in message
    assert "invoke.py" not in message
    assert computed(pipeline.set("bad", by=2).run(x=Number(1))) == ["bad"]


def test_returning_something_else_is_reported():
    @flowseg.node
    def bare(number: Number) -> Number:
        return 3

    @flowseg.node
    def short(number: Number) -> Division:
        return number

    @flowseg.node
    def lawless(number: Number) -> Labels:
        return Labels([[-1]])

    for node, cause in [
        (bare, "declares Number, but gave int"),
        (short, "declares the outputs quotient, remainder"),
        (lawless, "ids are not negative"),
    ]:
        with pytest.raises(NodeError, match=cause):
            single(node).run(x=Number(1))


def test_wrong_declarations_are_refused_at_once():
    def untyped(number) -> Number: ...
    def bare_array(pixels: np.ndarray) -> Number: ...
    def no_star(number: Number, amount: float = 1) -> Number: ...
    def no_output(number: Number): ...
    def kmeans(number: Number) -> Number: ...

    for function, cause in [
        (untyped, "needs a type annotation"),
        (bare_array, "one value type"),
        (no_star, r'Settings go after a "\*"'),
        (no_output, "the output must have"),
        (kmeans, "is a built-in node"),
    ]:
        with pytest.raises(UsageError, match=cause):
            flowseg.node(function)


def test_wrong_inputs_are_named():
    with pytest.raises(UsageError, match='needs the input "image"'):
        flowseg.load("kotera").run()
    with pytest.raises(UsageError, match='Did you mean "image"'):
        flowseg.load("kotera").run(imag=1)
    with pytest.raises(UsageError, match="takes Number, not int"):
        single(plus).run(x=1)
