"""The command line. Commands import what they need as they run, so that help is instant."""

import atexit
import gc
import io
import os
import sys

import typer

import flowseg
from flowseg.cli import (
    ablate,
    cache,
    check,
    edit,
    fit,
    graph,
    nodes,
    pipelines,
    run,
    schema,
    score,
    tune,
)
from flowseg.errors import FlowsegError, UsageError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    run.run,
    edit.edit,
    fit.fit,
    ablate.ablate,
    tune.tune,
    score.score,
    check.check,
    graph.graph,
    nodes.nodes,
    pipelines.pipelines,
    schema.schema,
):
    app.command()(command)
app.add_typer(cache.app, name="cache")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"flowseg {flowseg.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show it."),
) -> None:
    """Unsupervised image segmentation as a typed, cached graph of stages.

    Start with: flowseg run colours photo.jpg
    """


def main(arguments: list[str] | None = None) -> None:
    """Exit status: 0 done, 1 an input failed, 2 the command or the pipeline is wrong."""
    # Our matrices are tiny, and OpenBLAS's idle threads would spin on the kernels' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and no garbage. Collecting would be a fifth of a cached run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # what we print is saved as YAML and Markdown
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(arguments, prog_name="flowseg")
    except FlowsegError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        print(f"{error.filename or 'flowseg'}: {error.strerror}.", file=sys.stderr)
        sys.exit(1)
