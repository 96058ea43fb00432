"""What surrounds the kernels: the engine, the cache, the command line and studies."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from time import perf_counter
from typing import Any

import numpy as np

import flowseg
from benchmarks.measuring import (
    alternately,
    decode,
    large_path,
    ms,
    print_table,
    timed,
    val_paths,
)
from flowseg.values import Score


@flowseg.node
def nothing(score: Score) -> Score:
    return score


@flowseg.node
def one_more(score: Score) -> Score:
    """Nodes that gave the same value would share one key."""
    return Score(score.value + 1)


def _microseconds_a_node(node: Any, cache: Callable[[], Any]) -> str:
    nodes = {f"n{i + 1}": {"use": node, "in": {"score": f"n{i}"}} for i in range(1000)}
    chain = flowseg.Pipeline({"n0": Score}).extend({"nodes": nodes, "outputs": {"out": "n1000"}})
    calls = {"": lambda given: chain.run(n0=given, cache=cache())}
    return f"{1000 * alternately(calls, [Score(1)] * 9, Score(1))['']:.1f}"


def engine_and_cache(data: Path) -> None:
    memory = flowseg.MemoryCache()
    costs = {
        "uncached": _microseconds_a_node(nothing, lambda: False),
        "found in memory": _microseconds_a_node(one_more, lambda: memory),
        "computed and put in memory": _microseconds_a_node(one_more, flowseg.MemoryCache),
    }
    print_table(["The engine", *costs], [["µs a node", *costs.values()]])

    large, rows = decode(large_path(data)), []
    sets = {
        "val": list(map(decode, val_paths(data))),
        "8 MP": [np.roll(large, n, 0) for n in range(1, 8)],
    }
    for name, (size, pictures) in itertools.product(("colours", "kotera"), sets.items()):
        with TemporaryDirectory() as folder:
            run = flowseg.load(name).run
            calls = {
                turn: lambda picture, cache=cache, run=run: run(image=picture, cache=cache)
                for turn, cache in {"off": False, "first": folder, "second": folder}.items()
            }
            seconds = alternately(calls, pictures, large)
        ratio = f"{seconds['first'] / seconds['off']:.2f}×"
        rows.append([f"`{name}`", size, *map(ms, seconds.values()), ratio])
    print_table(["ms", "", "cache off", "first run", "second run", "first / off"], rows)


def moving_a_setting(data: Path) -> None:
    """From an edit of `cut.level` to new labels."""
    regions, rows = flowseg.load("regions"), []
    for size, path in {"val": val_paths(data)[0], "8 MP": large_path(data)}.items():
        picture = decode(path)
        with TemporaryDirectory() as folder:

            def move(cache: Any, level: float, picture: Any = picture) -> Any:
                return regions.set("cut", level=level).run(image=picture, cache=cache)

            caches = {"off": False, "disk": folder, "memory": flowseg.MemoryCache()}
            calls = {name: partial(move, cache) for name, cache in caches.items()}
            seconds = alternately(calls, np.geomspace(0.05, 0.5, 15).tolist(), 0.16)
        rows.append([size, *map(ms, seconds.values())])
    print_table(["`regions`, ms", "cache off", "disk", "memory"], rows)


def batches(data: Path) -> None:
    """From files to files, on one worker, in turns of ten pictures."""
    tens = [val_paths(data)[start::10] for start in range(10)]
    with TemporaryDirectory() as folder:

        def run(cache: Any, paths: Any) -> Any:
            return flowseg.run_batch("kotera", paths, mkdtemp(dir=folder), cache=cache, jobs=1)

        calls = {"off": partial(run, False), "first": partial(run, f"{folder}/cache")}
        seconds = alternately(calls, tens, Path(__file__).parent.parent / "examples")
        started = perf_counter()
        done = run(False, val_paths(data))
        total = perf_counter() - started
        previews = sum(each.record()["nodes"]["report/preview"]["seconds"] for each in done)
    row = [
        *(ms(each / 10) for each in seconds.values()),
        f"{seconds['first'] / seconds['off']:.2f}×",
    ]
    header = [
        "`run_batch` on val, ms a picture",
        "cache off",
        "first run",
        "first / off",
        "previews",
    ]
    print_table(header, [["`kotera`", *row, f"{previews / total:.0%}"]])


def study(data: Path) -> None:
    vary = {
        "density": ["parzen_density", "particle_density"],
        "seeds.min_distance": [10, 15, 20],
        "kmeans.tolerance": [0.25, 1],
        "bayes": ["keep", "skip"],
    }
    common = {"images": data / "bsds500/images/val", "truth": data / "bsds500/groundTruth/val"}
    whole = {"pipeline": "kotera", "vary": vary} | common
    alone = [
        {"pipeline": variant.pipeline} | common for variant in flowseg.load_study(whole).variants
    ]
    assert len(alone) == len(list(itertools.product(*vary.values())))
    with TemporaryDirectory() as folder:

        def run(studies: list[Any]) -> None:
            for each in studies:
                flowseg.ablate(each, mkdtemp(dir=folder), cache=False, jobs=1)

        run(alone[:1])
        together, apart = timed(run, [whole]), timed(run, alone)
    row = [len(alone), f"{together:.1f}", f"{apart:.1f}", f"{together / apart:.2f}"]
    print_table(["Variants on val", "as one study, s", "one by one, s", "ratio"], [row])
