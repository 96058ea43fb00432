import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import flowseg
from flowseg.cli import options


@options.reads_pictures
def fit(
    pipeline: options.PipelineName,
    pictures: options.Pictures,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL.json", help="The model.")
    ],
    classes: options.Classes = None,
    max_distance: Annotated[
        float | None, typer.Option(min=1e-6, help="Reject colours this far (ΔE) from every class.")
    ] = None,
    settings: options.Settings = None,
    swaps: options.Swaps = None,
    skips: options.Skips = None,
    plugins: options.Plugins = None,
    **shared: Any,
) -> None:
    """Fit one set of classes to many pictures, for flowseg run apply-model."""
    from flowseg.cli.telling import Notes

    fitted = flowseg.fit(
        options.edited_pipeline(pipeline, plugins, settings, swaps, skips),
        pictures,
        output,
        classes=classes,
        max_distance=max_distance,
        observer=Notes(),
        **shared,
    )
    for error in fitted.errors:
        print(error, file=sys.stderr)
    count = f"{fitted.pictures} of {fitted.pictures + len(fitted.errors)} pictures"
    print(f"{len(fitted.model.classes)} classes from {count} are in {output}")
    raise typer.Exit(1 if fitted.errors else 0)
