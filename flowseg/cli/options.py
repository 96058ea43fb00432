"""Arguments and options that several commands share."""

import inspect
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import flowseg
from flowseg.errors import UsageError

if TYPE_CHECKING:
    from flowseg.pipeline import Pipeline

Texts = list[str] | None


def _no_picture(name: str) -> str:
    from flowseg.compose.catalogue import BUILT_IN
    from flowseg.files.formats import SUFFIXES

    if name not in BUILT_IN and (Path(name).suffix.lower() in SUFFIXES or os.path.isdir(name)):  # noqa: PTH112
        example = shlex.join(["flowseg", "run", "colours", name])
        raise UsageError(f"{name} is no pipeline. The pipeline comes first, as in: {example}")
    return name


PipelineName = Annotated[
    str, Argument(metavar="PIPELINE", callback=_no_picture, help="A built-in name or a file.")
]
Pictures = Annotated[list[str], Argument(metavar="INPUT...", help="Files, folders or patterns.")]
Classes = Annotated[
    int | None, Option(metavar="N", min=1, help="Give this many classes.  [default: as found]")
]
Settings = Annotated[Texts, Option("--set", metavar="NODE.SETTING=VALUE", help="Change a setting.")]
Swaps = Annotated[Texts, Option("--swap", metavar="NODE=TYPE", help="Use another node there.")]
Skips = Annotated[Texts, Option("--skip", metavar="NODE", help="Leave a node out.")]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="Load your own nodes.")
]
Inputs = Annotated[
    Texts,
    Option(
        "--input",
        metavar="NAME=PATH",
        help="Another input, such as mask: a file, or a folder paired by name.",
    ),
]
UseCache = Annotated[
    bool | None,
    Option("--cache/--no-cache", help="Read and write the cache, as all but score do by default."),
]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, help="How many pictures at once.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Page = Annotated[int | None, Option(min=1, help="The page to read of multi-page files.")]
Bits = Annotated[
    int | None, Option(metavar="N", help="The pictures' depth, such as 12 in 16 bits.")
]
BandAxis = Annotated[
    str | None, Option(metavar="first|last", help="Where an array or a stack has its bands.")
]
MaskKeeps = Annotated[
    str | None,
    Option(metavar="nonzero|zero|bright|over:N|VALUES", help="Which pixels of a mask to keep."),
]
MaxMegapixels = Annotated[
    float | None, Option(min=0, help="Refuse larger pictures.  [default: 250]")
]


_SHARED = {
    "inputs": Inputs,
    "cache": UseCache,
    "jobs": Jobs,
    "scheduler": Scheduler,
    "page": Page,
    "bits": Bits,
    "band_axis": BandAxis,
    "mask_keeps": MaskKeeps,
    "max_megapixels": MaxMegapixels,
}


def reads_pictures(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that all such share. Those that are set come as `**shared`."""

    @wraps(command)
    def with_shared(inputs: Texts, **given: Any) -> None:
        unset = [name for name in _SHARED if name in given and given[name] is None]
        given = {name: value for name, value in given.items() if name not in unset}
        command(inputs=pairs("--input", inputs, "NAME=PATH"), **given)

    signature = inspect.signature(command)
    *parameters, _ = signature.parameters.values()
    for name, annotation in _SHARED.items():
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
    with_shared.__annotations__ = command.__annotations__ | _SHARED
    with_shared.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return with_shared


def pairs(option: str, texts: Texts, form: str) -> dict[str, str]:
    for text in texts or ():
        name, equals, _ = text.partition("=")
        if not (name and equals):
            raise UsageError(f"{option} {text}: write it as {option} {form}.")
    return dict(text.split("=", 1) for text in texts or ())


def load_plugins(plugins: Iterable[Path] | None) -> None:
    for plugin in plugins or ():
        flowseg.load_plugin(plugin)


def edited_pipeline(
    name: str, plugins: list[Path] | None, settings: Texts, swaps: Texts, skips: Texts
) -> "Pipeline":
    from flowseg.graph.language.document import parse_scalar

    load_plugins(plugins)
    pipeline = flowseg.load(name)
    if settings or swaps or skips:
        texts = pairs("--set", settings, "NODE.SETTING=VALUE")
        values = {key: parse_scalar(text, f"set {key}") for key, text in texts.items()}
        pipeline = pipeline.edit(
            swap=pairs("--swap", swaps, "NODE=TYPE"), set=values, skip=skips or ()
        )
    for note in pipeline.notes:
        print(note, file=sys.stderr)
    return pipeline


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to resume.", file=sys.stderr)
        raise


def print_table(rows: Iterable[Iterable[str]], indent: str = "") -> None:
    """Aligned columns of plain text."""
    cells = [list(row) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for row in cells:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
