"""Writing a user's node to a file, and running it."""

import importlib
import sys
from pathlib import Path
from textwrap import dedent

import flowseg
from tests.graph.toys import Number, single

HEAD = "import flowseg\nfrom tests.graph.toys import Number\n"
NODE = """
@flowseg.node
def mine(number: Number, *, extra: float = 0) -> Number:
    return Number(float({}))
"""
SCRIPT = """
from tests.graph.toys import single
result = single(mine).run(x=Number(0))
print(result["y"].amount, result.nodes["it"].status)
"""


def forget_modules():
    for name in ("helper", "plugin"):
        sys.modules.pop(name, None)
    importlib.invalidate_caches()


def load(code, helper=""):
    forget_modules()
    Path("helper.py").write_text(dedent(helper))
    Path("plugin.py").write_text(HEAD + code)
    return flowseg.load_plugin("plugin.py")


def run(node, settings=None, **options):
    result = single(node, **settings or {}).run(x=Number(0), **options)
    return result["y"].amount, result.nodes["it"]
