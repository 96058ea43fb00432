"""No edit to a user's code gives a stale hit."""

import functools
import sys
from pathlib import Path

import numpy as np
import pytest

import flowseg
from flowseg.base import source
from flowseg.graph.caching import libraries
from tests.graph.plugin_files import HEAD, NODE, SCRIPT, load, run
from tests.graph.toys import Number, plus, single
from tests.helpers import computed, python

pytestmark = pytest.mark.usefixtures("own_modules")

# What comes before the node, what it returns, and the other file. @@ stands for the edited number.
EDITS = {
    "the node": ("", "@@", ""),
    "a constant": ("K = @@", "K", ""),
    "a function": ("def f(): return @@", "f()", ""),
    "a function's default": ("def f(k=@@): return k", "f()", ""),
    "a function's attribute": ("def f(): return f.k\nf.k = @@", "f()", ""),
    "mutual recursion": (
        "def f(n): return g(n - 1) if n else @@\ndef g(n): return f(n)",
        "f(2)",
        "",
    ),
    "a closure": ("f = (lambda k: lambda: k)(@@)", "f()", ""),
    "a keyword's name": ("def f(k1=0, k2=0): return k1 + 2 * k2", "f(k@@=1)", ""),
    "an attribute's name": ("class C:\n k1, k2 = 1, 2", "C.k@@", ""),
    "a pydantic default": (
        "import pydantic\nclass C(pydantic.BaseModel):\n k: int = @@",
        "C().k",
        "",
    ),
    "a dataclass's default": (
        "import dataclasses\n@dataclasses.dataclass\nclass C:\n k: int = @@",
        "C().k",
        "",
    ),
    "a named tuple's default": (
        "import typing\nclass C(typing.NamedTuple):\n k: int = @@",
        "C().k",
        "",
    ),
    "a dispatched function": (
        "import functools\nf = functools.singledispatch(abs)\nf.register(int, lambda _: @@)",
        "f(0)",
        "",
    ),
    "a comprehension": ("K = @@", "[K for _ in 'a'][0]", ""),
    "a table of functions": ("T = {'f': [lambda: @@]}", "T['f'][0]()", ""),
    "an array": ("import numpy\nA = numpy.zeros(5000)\nA[2500] = @@", "A.sum()", ""),
    "a partial": ("import functools\nf = functools.partial(max, @@)", "f(0)", ""),
    "a memoised function": ("import functools\n@functools.cache\ndef f(): return @@", "f()", ""),
    "a library's wrapper": ("import numpy\nf = numpy.vectorize(lambda _: @@)", "f(0)", ""),
    "a context manager": (
        "import contextlib\n@contextlib.contextmanager\ndef f(): yield @@",
        "f().__enter__()",
        "",
    ),
    "a method": ("class C:\n def m(self): return @@", "C().m()", ""),
    "a base's property": (
        "class B:\n p = property(lambda self: @@)\nclass C(B): pass",
        "C().p",
        "",
    ),
    "an instance": (
        "import dataclasses\n@dataclasses.dataclass\nclass C:\n k: int\nc = C(@@)",
        "c.k",
        "",
    ),
    "an enum": ("import enum\nclass E(enum.Enum):\n A = @@", "E.A.value", ""),
    "a pattern": ("import re\nR = re.compile('@@')", "R.pattern", ""),
    "another node": (
        "@flowseg.node\ndef other(n: Number) -> Number: return Number(@@)",
        "other(number).amount",
        "",
    ),
    "another file's function": ("from helper import f", "f()", "K = @@\ndef f(): return K"),
    "another file's constant": ("import helper", "helper.K", "K = @@"),
    "a module passed on": ("import helper", "getattr(helper, 'K')", "K = @@"),
    "a local import": ("def f():\n import helper\n return helper.K", "f()", "K = @@"),
    "a local from-import": ("def f():\n from helper import K\n return K", "f()", "K = @@"),
    "a kernel's callee": (
        "import numba\nfrom helper import g\n@numba.njit\ndef f(): return g()",
        "f()",
        "import numba\n@numba.njit\ndef g(): return @@",
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_reruns_and_undoing_it_hits(edit):
    before, returned, helper = EDITS[edit]
    for number, status in [(1, "computed"), (1, "cached"), (2, "computed"), (1, "cached")]:
        texts = (
            text.replace("@@", str(number)) for text in (before + NODE.format(returned), helper)
        )
        amount, record = run(load(*texts).mine)
        assert (amount, record.status) == (number, status), record.reason


def test_an_edited_default():
    for number in (1, 2):
        assert run(load(NODE.format("extra").replace("= 0", f"= {number}")).mine)[0] == number


def test_comments_docstrings_and_unrelated_code_rerun_nothing():
    plain = "import helper\nclass C:\n k = 2\ndef f():\n return helper.K + C.k\n" + NODE.format(
        "f()"
    )
    run(load(plain, "K = 1").mine)
    noted = plain.replace("f():\n", "f():\n 'Why.'\n # Because.\n").replace(
        "C:\n", "C:\n 'A class.'\n"
    )
    noted = "\n\nUNUSED = 3\n" + noted.replace("Number:\n", 'Number:\n    """Mine."""\n')
    assert run(load(noted, "# New.\nK = 1\nOTHER = 2").mine)[1].status == "cached"


def test_a_file_edited_under_a_running_interpreter():
    code = "import helper" + NODE.format("helper.K")
    old = load(code, "K = 1").mine
    Path("helper.py").write_text("K = 2")
    assert run(old)[0] == 1
    assert run(load(code, "K = 2").mine)[0] == 2


@pytest.mark.parametrize("decorator", ["numba.njit", "functools.cache", "(lambda f: f)"])
def test_a_constant_changed_in_memory(decorator):
    plugin = load(
        f"import functools, numba\nK = 1\n@{decorator}\ndef f(): return K" + NODE.format("f()")
    )
    assert run(plugin.mine)[0] == 1
    plugin.K = 2
    amount, record = run(plugin.mine)
    assert (amount, record.reason) == (2, "code changed: K")
    plugin.K = 3
    assert run(plugin.mine, cache=False)[0] == 3


def test_a_script_with_numbas_own_disk_cache_across_processes():
    kernel = "import numba\nfrom helper import g\nS = {'a', 'b', 'c'}\n"
    kernel += "@numba.njit(cache=True)\ndef f(): return g()"
    Path("script.py").write_text(HEAD + kernel + NODE.format("f() + 0 * len(S)") + SCRIPT)
    for number, status in [(1, "computed"), (1, "cached"), (2, "computed")]:
        Path("helper.py").write_text(f"import numba\n@numba.njit\ndef g(): return {number}")
        assert python("-B", "script.py") == f"{number}.0 {status}\n"


@pytest.mark.parametrize(
    ("before", "returned", "cause"),
    [
        ("", "eval('1')", "it uses eval"),
        ("K = 1", "globals()['K']", "it uses globals"),
        ("import os", "os.environ.get('NOTHING', 1)", "it uses"),
        ("import threading\nL = threading.Lock()", "1 if L else 0", "cannot be identified"),
    ],
)
def test_code_that_cannot_be_fingerprinted_runs_uncached(before, returned, cause):
    node = load(before + NODE.format(returned)).mine
    for _ in range(2):
        amount, record = run(node)
        assert (amount, record.status) == (1, "computed")
        assert cause in record.reason


def test_a_node_that_reads_a_file_runs_uncached_but_what_follows_may_hit():
    node = load("import numpy" + NODE.format("numpy.load('k.npy')")).mine
    pipeline = single(node).add("after", plus, number="it").output(y="after")
    for number, ran in [(1, ["it", "after"]), (2, ["it", "after"]), (1, ["it"])]:
        np.save("k.npy", number)
        result = pipeline.run(x=Number(0))
        assert (result["y"].amount, computed(result)) == (number + 1, ran)


def test_a_method_of_a_users_type_counts_for_the_nodes_that_receive_it():
    code = """
class Special(Number):
    def worth(self): return @@
@flowseg.node
def make(number: Number) -> Number: return Special(0)
""" + NODE.format("number.worth()")
    for number in (1, 2):
        plugin = load(code.replace("@@", str(number)))
        pipeline = single(plugin.make).add("use", plugin.mine, number="it").output(y="use")
        assert pipeline.run(x=Number(0))["y"].amount == number


def test_a_library_counts_by_version(monkeypatch):
    node = load("import sklearn" + NODE.format("bool(sklearn.clone)")).mine
    run(node)
    assert run(node)[1].status == "cached"
    monkeypatch.setitem(libraries.versions_behind("sklearn"), "scikit-learn", "99")
    assert "library scikit-learn changed from 1." in run(node)[1].reason
    monkeypatch.setitem(libraries.base_versions(), "numpy", "99")
    assert f"library numpy changed from {np.__version__} to 99" in run(node)[1].reason


def test_nothing_is_cached_once_flowsegs_own_source_has_changed(monkeypatch):
    run(plus)
    monkeypatch.setattr(source, "_STAMPS_AT_IMPORT", [])
    assert "source has changed" in run(plus)[1].reason


READS = {
    "another thread": (
        "from concurrent.futures import ThreadPoolExecutor as Pool\nimport pathlib",
        "Pool().submit(pathlib.Path('data/k').read_text).result()",
    ),
    "a listing": ("import os", "len(os.listdir('data')) - 1"),
    "package data": (
        "import importlib.resources as r",
        "r.files('data').joinpath('k').read_text()",
    ),
}


@pytest.mark.parametrize("way", READS)
def test_other_ways_to_read_are_seen(way):
    Path("data").mkdir()
    sys.modules.pop("data", None)
    for number in (1, 2):
        Path("data/k").write_text(str(number))
        Path(f"data/{number}").touch()
        assert run(load(READS[way][0] + NODE.format(READS[way][1])).mine)[0] == number


def test_a_file_named_to_a_compiled_library_makes_a_node_uncacheable():
    Path("table.bin").touch()
    node = load("import xxhash" + NODE.format("bool(xxhash.xxh32('table.bin'.encode()))")).mine
    assert "it reads table.bin" in run(node)[1].reason


def test_a_memoised_read_that_two_nodes_share():
    code = (
        "import functools, pathlib\n@functools.cache\ndef k(): return pathlib.Path('k').read_text()"
    )
    for number in (1, 2):
        Path("k").write_text(str(number))
        plugin = load(code + NODE.format("k()") + NODE.format("k()").replace("mine", "second"))
        assert (run(plugin.mine)[0], run(plugin.second)[0]) == (number, number)


def test_a_wrapper_of_a_built_in_node_is_a_users_node():
    wrapper = functools.wraps(flowseg.nodes.renumber.function)(lambda labels: labels)
    assert not flowseg.node(name="wrapped")(wrapper).built_in


ORDINARY = """
import functools, pydantic
from scipy.stats import norm
from sklearn.cluster import KMeans
class Options(pydantic.BaseModel):
    size: int = 1
@functools.singledispatch
def f(x): return 1
@flowseg.node
def mine(number: Number, *, options: Options = Options(), tags: set[str] = set("abcdef")) -> Number:
    centres = KMeans(1, random_state=0).fit([[0], [1]]).cluster_centers_
    return Number(float(norm.cdf(99) * f(0) * len(centres)))
"""


def test_ordinary_code_hits_in_another_process():
    Path("script.py").write_text(HEAD + ORDINARY + SCRIPT + "print(result.nodes['it'].reason)")
    python("script.py")
    assert python("script.py") == "1.0 cached\n\n"
