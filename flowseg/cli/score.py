import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import flowseg
from flowseg.cli import options


@options.reads_pictures
def score(
    labels: Annotated[str, typer.Argument(metavar="LABELS", help="A file, folder or pattern.")],
    truth: Annotated[Path, typer.Argument(metavar="TRUTH", help="A file, or a folder by name.")],
    scores: Annotated[
        options.Texts, typer.Option("--score", metavar="NODE", help="In place of the usual ones.")
    ] = None,
    ignore: options.Ignore = None,
    levels: Annotated[
        int | None, typer.Option(min=1, help="Berkeley's benchmark at so many, in place of 99.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="CSV", help="Each file's scores.")
    ] = None,
    plugins: options.Plugins = None,
    **shared: Any,
) -> None:
    """Score any tool's label maps, or hierarchies, against truths."""
    from flowseg.cli.telling import Notes

    options.load_plugins(plugins)
    found = flowseg.score(
        labels,
        truth,
        scores=scores,
        ignore=ignore,
        levels=levels,
        output=output,
        observer=Notes(),
        **shared,
    )
    options.print_table([name, f"{value:.6f}"] for name, value in found.overall.items())
    print(f"Scored {len(found.by_file)} of {len(found.by_file) + len(found.errors)} files.")
    for error in found.errors:
        print(error, file=sys.stderr)
    raise typer.Exit(1 if found.errors else 0)
