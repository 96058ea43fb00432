"""This checkout against the first release, each in processes of its own, by turns."""

import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import PIL.Image

from benchmarks.measuring import ROOT, alternately, print_table, python, val_paths

RELEASE = "6962595"
_SEGMENT_ON_REQUEST = """
import sys, numpy, PIL.Image, flowseg
pipeline = flowseg.load(sys.argv[1])
pictures = {path: numpy.asarray(PIL.Image.open(path)) for path in sys.argv[2:]}
for line in sys.stdin:
    pipeline.run(image=pictures[line.strip()], cache=False)
    print(flush=True)
"""


@contextmanager
def _segmenter(tree: Path, pipeline: str, paths: list[Path]) -> Iterator[Callable[[Path], Any]]:
    command = [sys.executable, "-P", "-c", _SEGMENT_ON_REQUEST, pipeline, *map(str, paths)]
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(tree)}, **pipes) as process:

        def segment(path: Path) -> None:
            print(path, file=process.stdin, flush=True)
            if not process.stdout.readline():
                raise RuntimeError(f"{tree} could not segment {path}")

        yield segment


def against_the_release(data: Path) -> None:
    """The commands run `kotera`, which both have, with their default options."""
    paths = val_paths(data)
    with TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder / "release", filter="data")
        trees = {"then": folder / "release", "now": ROOT}
        (folder / "many").mkdir()
        for path in paths:
            (folder / "many" / path.name).write_bytes(path.read_bytes())
            mirrored = PIL.Image.open(path).transpose(PIL.Image.Transpose.FLIP_LEFT_RIGHT)
            mirrored.save(folder / "many" / f"mirrored-{path.name}", quality=90)

        def run(tree: Path, pictures: Path, *fresh: str) -> None:
            """`fresh` names the variables of the caches that start empty."""
            places = {"FLOWSEG_CACHE_DIR": folder / f"cache-{tree.name}"}
            places |= {variable: mkdtemp(dir=folder) for variable in fresh}
            command = "-m", "flowseg", "run", "kotera", pictures, "-o", mkdtemp(dir=folder)
            python("-P", *command, PYTHONPATH=tree, **places)

        def commands(times: int, *arguments: Any) -> dict[str, float]:
            calls = {side: partial(lambda t, _: run(t, *arguments), t) for side, t in trees.items()}
            return alternately(calls, range(times), None)

        jseg = {
            side: stack.enter_context(_segmenter(t, "jseg", paths)) for side, t in trees.items()
        }
        seconds = {
            "`jseg`, from an array": alternately(jseg, paths, paths[0]),
            "200 small pictures, files to files": commands(5, folder / "many", "FLOWSEG_CACHE_DIR"),
            "One cached `flowseg run`": commands(15, paths[0]),
            "The first run after installing": commands(
                3, paths[0], "FLOWSEG_CACHE_DIR", "NUMBA_CACHE_DIR"
            ),
        }
    rows = (
        [job, f"{each['then']:.3f}", f"{each['now']:.3f}", f"{each['then'] / each['now']:.1f}×"]
        for job, each in seconds.items()
    )
    print_table(["Job", f"Commit {RELEASE}, s", "Now, s", "Faster by"], rows)
