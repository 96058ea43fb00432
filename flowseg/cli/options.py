"""Arguments and options that several commands share."""

import inspect
import os
import shlex
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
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
Command = Callable[..., None]


def names_pictures(name: str) -> bool:
    """Rather than a pipeline."""
    from flowseg.compose.catalogue import BUILT_IN
    from flowseg.files.formats import SUFFIXES

    return name not in BUILT_IN and (Path(name).suffix.lower() in SUFFIXES or os.path.isdir(name))  # noqa: PTH112


def _no_picture(name: str) -> str:
    if names_pictures(name):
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
Ignore = Annotated[str | None, Option(metavar="LABEL", help="A true label or colour to leave out.")]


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


def reads_pictures(command: Command, without: Collection[str] = ()) -> Command:
    """Give a command the options that all such share. Those that are set come as `**shared`."""
    shared = {name: annotation for name, annotation in _SHARED.items() if name not in without}

    @wraps(command)
    def with_shared(inputs: Texts, **given: Any) -> None:
        unset = [name for name in shared if name in given and given[name] is None]
        given = {name: value for name, value in given.items() if name not in unset}
        command(inputs=pairs("--input", inputs, "NAME=PATH"), **given)

    signature = inspect.signature(command)
    *parameters, _ = signature.parameters.values()
    for name, annotation in shared.items():
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
    with_shared.__annotations__ = command.__annotations__ | shared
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


def values_of(settings: Texts) -> dict[str, Any]:
    from flowseg.graph.language.document import parse_scalar

    texts = pairs("--set", settings, "NODE.SETTING=VALUE")
    return {key: parse_scalar(text, f"set {key}") for key, text in texts.items()}


def edited_pipeline(
    name: str, plugins: list[Path] | None, settings: Texts, swaps: Texts, skips: Texts
) -> "Pipeline":
    load_plugins(plugins)
    pipeline = flowseg.load(name)
    if settings or swaps or skips:
        pipeline = pipeline.edit(
            swap=pairs("--swap", swaps, "NODE=TYPE"), set=values_of(settings), skip=skips or ()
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
