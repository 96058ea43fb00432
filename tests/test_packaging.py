import os
import zipfile
from pathlib import Path

from tests.helpers import COFFEE, ROOT, python, read_csv


def test_the_wheel_runs_outside_the_checkout_with_nowhere_to_keep_machine_code():
    python("-m", "hatchling", "build", "-t", "wheel", "-d", Path("dist").absolute(), cwd=ROOT)
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        wheel.extractall("site")
    assert Path("site/flowseg/py.typed").exists()
    # Files where folders should be, since permissions do not stop root.
    for blocked in ("site/flowseg/kernels/__pycache__", "home"):
        Path(blocked).touch()
    home = str(Path("home").absolute())
    environment = os.environ | {"PYTHONPATH": "site", "HOME": home, "XDG_CACHE_HOME": home}
    script = "import sys, flowseg.cli; sys.stderr = sys.stdout; print(flowseg.__file__)"
    script += "; flowseg.cli.main()"
    said = python("-c", script, "run", "kotera", COFFEE, env=environment)
    assert str(Path("site/flowseg").absolute()) in said
    assert "Compiling kernels" in said
    assert len(read_csv("flowseg-out/coffee/classes.csv")) > 1
