"""Each kind of pipeline through each interface, as a multiple of decoding the picture."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import flowseg
from benchmarks.measuring import alternately, decode, large_path, ms, print_table, python, val_paths

PIPELINES = ("colours", "ichimura", "regions", "mean-shift", "jseg", "objects")


def doors(data: Path) -> None:
    """For each picture, uncached. The command is given one, and a batch or a study all."""
    sets = {"0.15 MP": val_paths(data)[::5], "8 MP": [large_path(data)] * 2}
    with TemporaryDirectory() as folder:
        rows = [
            [size, f"`{name}`", *_timed(name, paths, Path(mkdtemp(dir=folder)))]
            for size, paths in sets.items()
            for name in PIPELINES
        ]
    print_table(["ms (decodes)", "Pipeline", "array", "file", "batch", "study", "command"], rows)


def _timed(name: str, originals: list[Path], folder: Path) -> list[str]:
    pictures, output = folder / "pictures", partial(mkdtemp, dir=folder)
    pictures.mkdir()
    paths = [shutil.copy(path, pictures / f"{n}.jpg") for n, path in enumerate(originals)]
    pipeline, arrays = flowseg.load(name), list(map(decode, paths))
    study: Any = {"pipeline": name, "images": pictures}
    calls = {
        "decode": lambda _: [decode(path).shape for path in paths],
        "array": lambda _: [len(pipeline.run(image=array, cache=False)) for array in arrays],
        "file": lambda _: [len(pipeline.run(image=path, cache=False)) for path in paths],
        "batch": lambda _: flowseg.run_batch(pipeline, pictures, output(), cache=False),
        "study": lambda _: flowseg.ablate(study, output(), cache=False),
        "command": lambda _: python(
            "-m", "flowseg", "run", name, paths[0], "--no-cache", "-o", output()
        ),
    }
    seconds = alternately(calls, range(3), None)
    each = {door: t if door == "command" else t / len(paths) for door, t in seconds.items()}
    decoding = each.pop("decode")
    return [f"{ms(t)} ({t / decoding:.0f})" for t in each.values()]
