import sys
from pathlib import Path
from typing import Annotated

import typer

import flowseg
from flowseg.cli import options
from flowseg.errors import UsageError


def score(
    labels: Annotated[str, typer.Argument(metavar="LABELS", help="A file, folder or pattern.")],
    truth: Annotated[Path, typer.Argument(metavar="TRUTH", help="A file, or a folder by name.")],
    scores: Annotated[
        options.Texts, typer.Option("--score", metavar="NODE", help="In place of the usual ones.")
    ] = None,
    ignore: Annotated[int | None, typer.Option(min=0, help="A true label to leave out.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="CSV", help="Each file's scores.")
    ] = None,
    plugins: options.Plugins = None,
    jobs: options.Jobs = None,
) -> None:
    """Score any tool's label maps against truths."""
    from flowseg.files.writing import CSV_START, table_file, write_file

    if output and output.exists() and not output.read_bytes().startswith(CSV_START + b"file,"):
        raise UsageError(f"{output} exists, and is no table of scores. Choose another -o.")
    options.load_plugins(plugins)
    found = flowseg.score(labels, truth, scores=scores, ignore=ignore, jobs=jobs)
    options.print_table([name, f"{value:.6f}"] for name, value in found.overall.items())
    print(f"Scored {len(found.by_file)} of {len(found.by_file) + len(found.errors)} files.")
    if output:
        write_file(output, table_file(found.by_file))
    for error in found.errors:
        print(error, file=sys.stderr)
    raise typer.Exit(1 if found.errors else 0)
