from typing import Annotated

import numpy as np
import pytest
from hypothesis import given
from pydantic import Field

import flowseg
from flowseg import Role, Useful, nodes
from flowseg.errors import UsageError
from flowseg.graph import reference
from flowseg.graph.address import Address
from flowseg.testing import settings_of
from tests.graph.toys import Number, plus, single
from tests.helpers import python

Width = Annotated[float, Field(gt=0), Useful(1, 5)]


@flowseg.node
def declared(
    number: Number,
    *,
    width: Annotated[Width, Useful(100, 10_000, log=True)] = 300,
    widths: tuple[Width, ...] = (2,),
    many: Annotated[int | None, Useful(40, 50), Role.CLASS_COUNT] = None,
    plain: float = 1,
) -> Number:
    return number


def test_ranges_and_roles_are_read_from_annotations():
    ranges = {"width": Useful(100, 10_000, True), "widths": Useful(1, 5), "many": Useful(40, 50)}
    assert declared.useful == ranges
    assert declared.useful["width"].at(0.5) == pytest.approx(1000)
    assert declared.setting_for(Role.CLASS_COUNT) == "many"
    assert nodes.bayes.setting_for(Role.CLASS_COUNT) is None
    assert single(declared, width=0.5).run(x=Number(1))["y"] == Number(1)  # legal, if not useful
    page = reference.markdown([declared])
    assert "| 100 to 10000, log |" in page
    assert "`many` is the number of classes." in page


@given(settings_of(declared))
def test_drawn_settings_keep_to_their_useful_ranges(settings):
    assert 100 <= settings["width"] <= 10_000
    assert all(1 <= width <= 5 for width in settings["widths"])
    assert settings["many"] in (None, *range(40, 51))


@pytest.mark.parametrize(
    "hint",
    [
        Annotated[float, Field(gt=0), Useful(0, 5)],
        Annotated[float, Field(ge=1), Useful(0, 5)],
        Annotated[float | None, Field(le=4), Useful(0, 5)],
        Annotated[float, Field(lt=5), Useful(0, 5)],
        Annotated[int, Useful(0.5, 5)],
        Annotated[str, Useful(0, 5)],
    ],
)
def test_a_range_must_be_legal(hint):
    def mine(number: Number, *, amount: hint = 1) -> Number: ...

    with pytest.raises(UsageError, match='legal values of "amount"'):
        flowseg.node(mine)


@pytest.mark.parametrize("arguments", [(2, 1), (1, 1), (0, 1, True), (0, np.inf), (np.nan, 1)])
def test_a_range_must_be_one(arguments):
    with pytest.raises(UsageError, match="Useful"):
        Useful(*arguments)


def test_a_misspelt_declaration():
    with pytest.raises(UsageError, match='Did you mean "resizes"'):
        flowseg.node(resize=True)(plus.function)


def test_what_a_node_needs_is_asked_for_only_if_it_would_run(cli):
    @flowseg.node(needs={"numpy": "numpy", "no_such_library.part": "mine[heavy]"})
    def heavy(number: Number) -> Number: ...

    pipeline = single(plus).add("unused", heavy, number="x")
    assert pipeline.run(x=Number(1))["y"] == Number(2)
    with pytest.raises(UsageError, match=r"needs no_such_library.part. Install mine\[heavy\]"):
        pipeline.run(x=Number(1), keep=["unused"])
    single(heavy).save("heavy.yaml")
    assert (cli("check", "heavy.yaml").status, cli("graph", "heavy.yaml").status) == (2, 0)


def test_a_node_is_not_built_in_by_its_modules_name():
    namespace = {"__name__": "flowseg.nodes.mine", "Number": Number}
    exec("def mine(number: Number) -> Number: ...", namespace)
    assert not flowseg.node(namespace["mine"]).built_in


def test_addresses():
    assert Address.parse("outer.inner.sigma") == Address.parse("outer/inner.sigma")
    assert Address.parse("outer.inner.sigma") == ("outer/inner", "sigma")
    assert [str(Address.parse(text)) for text in ("a", "a.b")] == ["a", "a.b"]


ALONE = """
import sys
from flowseg.graph.engine.executor import Executor, Input
from flowseg.graph.language.document import Document
from flowseg.graph.language.loader import Loader
from flowseg.graph.language.vocabulary import Vocabulary
from flowseg.graph.node import node
from flowseg.graph.plan import make_plan
from flowseg.graph.value import Value
class Word(Value):
    text: str
@node
def shout(word: Word) -> Word:
    return Word(word.text.upper())
loader = Loader(Vocabulary({"shout": shout}, {"Word": Word}, {}))
data = {"inputs": {"x": "Word"}, "nodes": {"it": {"use": "shout", "in": {"word": "x"}}}}
spec = loader.apply(Document(data, "test"))
loader.require_sound(spec)
outcome = Executor().run(make_plan(spec, {"y": "it"}), {"x": Input("x", lambda: Word("a"), str)})
print(outcome.values["y"].text, *sorted({n.split(".")[1] for n in sys.modules if "flowseg." in n}))
"""


def test_the_graph_runs_without_the_rest_of_flowseg():
    assert python("-c", ALONE).split() == ["A", "base", "errors", "graph"]
