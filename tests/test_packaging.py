import os
import shutil
import zipfile
from pathlib import Path

from flowseg.base import source
from flowseg.compose.catalogue import BUILT_IN, STUDIES
from tests.helpers import COFFEE, ROOT, python, read_csv


def test_the_wheel_runs_outside_the_checkout_with_nowhere_to_keep_machine_code():
    litter = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")
    shutil.copytree(ROOT, "clone", ignore=litter)
    python("-c", "from setuptools import build_meta; build_meta.build_wheel('dist')", cwd="clone")
    with zipfile.ZipFile(next(Path("clone/dist").glob("*.whl"))) as wheel:
        wheel.extractall("site")
    shutil.rmtree("clone")
    shipped = {path.relative_to("site/flowseg") for path in Path("site/flowseg").rglob("*.*")}
    own = (path.relative_to(ROOT / "flowseg") for path in (ROOT / "flowseg").rglob("*.*"))
    pipelines = (path.relative_to(ROOT) for path in [*BUILT_IN.values(), *STUDIES.values()])
    assert shipped >= {*(path for path in own if "__pycache__" not in path.parts), *pipelines}

    # Files where folders should be, since permissions do not stop root.
    for blocked in [*(path.parent / "__pycache__" for path in Path("site").rglob("*.py")), "home"]:
        Path(blocked).touch()
    home = str(Path("home").absolute())
    environment = os.environ | {"PYTHONPATH": "site", "HOME": home, "XDG_CACHE_HOME": home}
    script = "import sys, flowseg.cli, flowseg.pipelines; sys.stderr = sys.stdout"
    script += "; print(flowseg.pipelines.__file__, flowseg.source.digest()); flowseg.cli.main()"
    said = python("-c", script, "run", "kotera", COFFEE, env=environment)
    assert str(Path("site/flowseg/pipelines").absolute()) in said
    assert source.digest() in said  # or a cluster would refuse a checkout's client
    assert "Compiling kernels" in said
    assert len(read_csv("flowseg-out/coffee/classes.csv")) > 1

    script = "import flowseg.editor, urllib.request as r; editor = flowseg.editor.Editor('planes')"
    script += "\nwith editor: print(r.build_opener(r.ProxyHandler({})).open(editor.address).read())"
    assert "main.js" in python("-c", script, env=environment)
