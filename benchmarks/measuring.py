"""Timing, data and tables for all the benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import PIL.Image

import flowseg

ROOT = Path(__file__).parent.parent


def val_paths(data: Path) -> list[Path]:
    return sorted((data / "bsds500/images/val").glob("*.jpg"))


def large_path(data: Path) -> Path:
    return data / "large/jolla_8mp.jpg"


def decode(path: Path) -> Any:
    return np.asarray(PIL.Image.open(path))


def segmenter(pipeline: Any) -> Callable[[Any], Any]:
    """Uncached, from an array to labels."""
    loaded = flowseg.load(pipeline)
    return lambda picture: np.asarray(loaded.run(image=picture, cache=False)["labels"])


def timed(call: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def alternately(
    calls: Mapping[str, Callable[[Any], Any]], inputs: Sequence[Any], warm_up: Any
) -> dict[str, float]:
    """Median seconds. The contenders take turns on each input."""
    for call in calls.values():
        call(warm_up)
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for given in inputs:
        for name, call in calls.items():
            time.sleep(0.05)  # for the last contender's idle threads to stop spinning
            seconds[name].append(timed(call, given))
    return {name: median(times) for name, times in seconds.items()}


def python(*arguments: Any, **environment: Any) -> str:
    command = [sys.executable, *map(str, arguments)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    return subprocess.run(command, env=variables, check=True, capture_output=True, text=True).stdout


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for row in (header, ["---"] * len(header)):
        print(f"| {' | '.join(row)} |")
    for cells in rows:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print()


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.{int(seconds < 0.1)}f}"
