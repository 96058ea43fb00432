"""No file, random state or patch outside a user's code gives a stale hit."""

import functools
import os
import random
import re
from importlib import metadata
from pathlib import Path
from unittest import mock

import numpy as np
import PIL.Image
import pytest
import scipy.ndimage
import sklearn.preprocessing

import flowseg
from flowseg.base import source
from flowseg.graph.caching import libraries
from tests.graph.plugin_files import HEAD, NODE, SCRIPT, load, run
from tests.graph.toys import Number
from tests.helpers import RED, computed, python, save, stripes

pytestmark = pytest.mark.usefixtures("own_modules")

COMPILED_READS = {
    "a path and a name": (
        "HERE = Path(__file__).parent",
        "cv2.imread(str(HERE / 'cal' / 'f.png'))",
    ),
    "a formatted name": ("NAME = 'f'", "cv2.imread(f'./c{\"al\"}/{NAME}.png')"),
    "no telling text": ("from cv2 import imread as get", "get(bytes(b'cal/f.png').decode())"),
    "a helper": ("def get(n): return cv2.imread(os.path.join('cal', n + '.png'))", "get('f')"),
}


@pytest.mark.parametrize("way", COMPILED_READS)
def test_a_file_that_compiled_code_opens(way):
    before, read = COMPILED_READS[way]
    code = f"import cv2, os\nfrom pathlib import Path\n{before}" + NODE.format(f"{read}.max()")
    for level in (1, 2):
        save("cal/f.png", np.uint8([[level]]))
        assert run(load(code).mine)[0] == level


@pytest.mark.parametrize(
    "test",
    [
        "Path('flag').exists()",
        "os.path.isfile('fl' + str(extra)[:0] + 'ag')",
        "os.access(bytes(b'flag'), os.R_OK)",
        "there(b'flag')",
    ],
)
def test_a_file_whose_existence_is_tested(test):
    code = "import os\nfrom os.path import exists as there\nfrom pathlib import Path" + NODE.format(
        test
    )
    assert run(load(code).mine)[0] == 0
    Path("flag").touch()
    assert run(load(code).mine)[0] == 1


@pytest.mark.parametrize("read", ["np.loadtxt('k.txt')", "runpy.run_path('k.txt').get('K', 0) + 1"])
def test_an_optional_file(read):
    code = f"import runpy, numpy as np\ndef f():\n try: return {read}\n except OSError: return 0"
    assert run(load(code + NODE.format("f()")).mine)[0] == 0
    Path("k.txt").write_text("1")
    assert run(load(code + NODE.format("f()")).mine)[0] == 1


def test_a_folder_that_is_searched_before_it_exists():
    code = "from pathlib import Path" + NODE.format("len(list(Path('darks').glob('*')))")
    assert run(load(code).mine)[0] == 0
    save("darks/a.png", stripes(RED))
    assert run(load(code).mine)[0] == 1


@pytest.mark.parametrize(
    ("before", "drawn"),
    [
        ("import numpy as np", "np.random.rand()"),
        ("import random", "random.random()"),
        ("from random import random", "random()"),
        ("from scipy import stats", "stats.norm.rvs()"),
        ("from sklearn.utils import shuffle", "shuffle(list(range(999)))[0]"),
    ],
)
def test_global_random_state(before, drawn):
    node = load(before + NODE.format(drawn)).mine
    for seed in (1, 2, 1):
        found = []
        for cache in (True, False):
            np.random.seed(seed)
            random.seed(seed)
            found.append([run(node, cache=cache)[0] for _ in range(2)])
        assert found[0] == found[1]


def test_a_generator_that_outlives_the_call():
    code = "import numpy as np\nRANDOM = np.random.default_rng(0)" + NODE.format("RANDOM.random()")
    run(load(code).mine)
    node = load(code).mine
    assert [run(node)[0] for _ in range(2)] == np.random.default_rng(0).random(2).tolist()


def doubled(original):
    return functools.wraps(original)(lambda *given, **more: 2 * original(*given, **more))


BLUR = "scipy.ndimage.gaussian_filter(np.arange(9.0), 1)[0]"
PATCHES = {
    "a partial": (
        scipy.ndimage,
        "gaussian_filter",
        lambda f: functools.partial(f, mode="wrap"),
        BLUR,
    ),
    "a wrapper": (scipy.ndimage, "gaussian_filter", doubled, BLUR),
    "another function": (scipy.ndimage, "gaussian_filter", lambda _: scipy.ndimage.shift, BLUR),
    "a mock": (scipy.ndimage, "gaussian_filter", lambda _: mock.Mock(return_value=[7]), BLUR),
    "under its own name": (np, "mean", doubled, "np.mean([1, 2])"),
    "a constant": (np, "euler_gamma", lambda _: 1.0, "np.euler_gamma"),
    "the standard library": (os.path, "commonpath", doubled, "len(os.path.commonpath(['a']))"),
    "what a library calls": (
        scipy.ndimage,
        "label",
        lambda f: lambda *given, **more: (f(*given, **more)[0], 5),
        "skimage.measure.label(np.ones((2, 2), bool), return_num=True)[1]",
    ),
    "imported in a function": (
        scipy.ndimage,
        "gaussian_filter",
        lambda _: scipy.ndimage.shift,
        "f()",
    ),
    "a method of a class that is not named": (
        PIL.Image.Image,
        "getpixel",
        doubled,
        "PIL.Image.new('L', (1, 1), 3).getpixel((0, 0))",
    ),
    "a method": (
        sklearn.preprocessing.Binarizer,
        "transform",
        doubled,
        "sklearn.preprocessing.Binarizer().transform([[3]])[0, 0]",
    ),
}


@pytest.mark.parametrize("way", PATCHES)
def test_a_patched_library(way, monkeypatch):
    holder, name, patched, returned = PATCHES[way]
    imports = "import os, numpy as np, scipy.ndimage, skimage.measure, sklearn.preprocessing"
    imports += ", PIL.Image\ndef f():\n from scipy import ndimage as here"
    imports += "\n return here.gaussian_filter(np.arange(9.0), 1)[0]"
    node = load(imports + NODE.format(returned)).mine
    plain = run(node)[0]
    assert run(node)[1].reason == ""
    with monkeypatch.context() as patch:
        patch.setattr(holder, name, patched(getattr(holder, name)))
        assert run(node)[0] == run(node, cache=False)[0] != plain
    amount, record = run(node)
    assert (amount, record.status) == (plain, "cached")


def test_a_patch_counts_for_built_in_nodes_too(monkeypatch):
    backdrop = flowseg.Pipeline({"image": "Image"}).add("cut", "remove_backdrop", image="image")
    backdrop = backdrop.output(cut="cut")
    backdrop.run(image=stripes(RED))
    label = scipy.ndimage.label
    monkeypatch.setattr(scipy.ndimage, "label", lambda *given, **more: label(*given, **more))
    assert "patched scipy.ndimage.label" in backdrop.run(image=stripes(RED)).nodes["cut"].reason


@pytest.mark.parametrize("way", ["Base.__subclasses__()", "getattr(Base, '__subclasses__')()"])
def test_a_class_that_is_reached_as_a_subclass(way):
    for number in (1, 2):
        code = f"class Base: pass\nclass Mine(Base): k = {number}" + NODE.format(f"{way}[0].k")
        assert run(load(code).mine)[0] == number


def test_every_library_that_flowseg_imports_is_in_the_key(monkeypatch):
    providers = metadata.packages_distributions()
    packages = {name.partition(".")[0] for name in source.library_names()}
    assert {"tifffile", "PIL", "scipy", "skimage"} <= packages
    # These touch no result.
    optional = {"distributed", "hypothesis", "optuna", "pandas", "starlette", "uvicorn"}
    optional |= {"huggingface_hub", "safetensors", "torch", "transformers"}  # in the backbone's key
    for package in packages - optional:
        for name in providers[package]:
            assert libraries.base_versions()[re.sub("[_.]", "-", name.lower())] == metadata.version(
                name
            )
    kotera = flowseg.load("kotera")
    kotera.run(image=stripes(RED), keep=["outlines"])
    monkeypatch.setitem(libraries.base_versions(), "contourpy", "99")
    assert "report/outlines" in computed(kotera.run(image=stripes(RED), keep=["outlines"]))


PURE = """
import cv2, numpy as np, random, sklearn.ensemble as ensemble, sklearn.neighbors as neighbors
from typing import NamedTuple
X = np.random.default_rng(0).random((200, 3))
MODELS = [neighbors.KNeighborsClassifier(algorithm=each) for each in ("kd_tree", "ball_tree")]
MODELS.append(ensemble.RandomForestClassifier(2, random_state=0))
MODELS = [model.fit(X, X[:, 0] > 0.5) for model in MODELS]
class Both(NamedTuple):
    labels: Number
    images: Number
@flowseg.node
def mine(number: Number) -> Both:
    labels = sum(model.predict(X[:9]).sum() for model in MODELS) + random.Random(0).random()
    opened = cv2.morphologyEx(np.random.default_rng(0).random((5, 5)), cv2.MORPH_OPEN, None)
    return Both(labels=Number(float(labels)), images=Number(float(f"{opened.sum():.2f}")))
"""


def test_fitted_models_seeded_generators_and_compiled_libraries_are_cached():
    for folder in ("labels", "images"):
        Path(folder).mkdir()
    Path("script.py").write_text(HEAD + PURE + SCRIPT * 2)
    statuses = [python("script.py").split()[1::2] for _ in range(2)]
    assert statuses == [["computed", "cached"], ["cached", "cached"]]


def test_an_edit_to_a_node_that_returns_a_named_tuple():
    code = """
from typing import NamedTuple
class Both(NamedTuple):
    one: Number
    other: Number = Number(@@)
@flowseg.node
def mine(number: Number) -> Both: return Both(number)
"""
    for number, status in [(1, "computed"), (1, "cached"), (2, "computed")]:
        node = load(code.replace("@@", str(number))).mine
        pipeline = flowseg.Pipeline({"x": Number}).add("it", node, number="x").output(y="it.other")
        result = pipeline.run(x=Number(0))
        assert (result["y"].amount, result.nodes["it"].status) == (number, status)


AUTORELOAD = """
import os, pathlib, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
def edit(name, old, new):
    path = pathlib.Path(name)
    later = path.stat().st_mtime + 5
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (later, later))
def show():
    shell.run_cell('''
for node in (plugin.mine, first):
    cached, true = (single(node).run(x=Number(0), cache=c) for c in (True, False))
    assert dict(cached) == dict(true)
result = single(plugin.mine).run(x=Number(0))
print(result["y"].amount, result.nodes["it"].status)
''').raise_error()
shell.run_cell("%load_ext autoreload\\n%autoreload 2")
shell.run_cell("import plugin\\nfrom tests.graph.toys import *\\nfirst = plugin.mine").raise_error()
show()
for change in [("helper.py", "return 1", "return 2"), ("helper.py", "K = 10", "K = 20"),
               ("helper.py", "(100)", "(200)"), ("plugin.py", "1000", "2000")]:
    edit(*change)
    show()
"""


def test_ipythons_autoreload(monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", "ipython")
    load(
        "from helper import f, THING" + NODE.format("f() + THING.m() + 1000"),
        "K = 10\ndef f(): return 1 + K\nclass C:\n def m(self): return (100)\nTHING = C()",
    )
    Path("script.py").write_text(AUTORELOAD)
    lines = [line for line in python("-B", "script.py").splitlines() if line.endswith("cached")]
    assert lines == [f"{amount}.0 cached" for amount in (1111, 1112, 1122, 1222, 2222)]
