import sys
from pathlib import Path
from typing import Annotated

import typer

import flowseg
from flowseg.cli import options
from flowseg.errors import InputError, UsageError


def fit(
    pipeline: options.PipelineName,
    pictures: options.Pictures,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL.json", help="The model.")
    ],
    max_distance: Annotated[
        float | None, typer.Option(min=1e-6, help="Reject colours this far (ΔE) from every class.")
    ] = None,
    settings: options.Settings = None,
    swaps: options.Swaps = None,
    skips: options.Skips = None,
    inputs: options.Inputs = None,
    plugins: options.Plugins = None,
    no_cache: options.NoCache = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    page: options.Page = None,
    max_megapixels: options.MaxMegapixels = 250,
) -> None:
    """Fit one set of classes to many pictures, for flowseg run apply-model."""
    from flowseg.files import read_model, write_model
    from flowseg.values import Model

    try:
        names = read_model(output).names if output.exists() else ()
    except InputError:
        raise UsageError(f"{output} exists, and is no model. Choose another -o.") from None
    if names != Model.default_names(len(names)):
        raise UsageError(f"{output} has classes that were named. Choose another -o, or delete it.")
    fitted = flowseg.fit(
        options.edited_pipeline(pipeline, plugins, settings, swaps, skips),
        pictures,
        inputs=options.pairs("--input", inputs, "NAME=PATH"),
        max_distance=max_distance,
        cache=not no_cache,
        jobs=jobs,
        scheduler=scheduler,
        page=page,
        max_megapixels=max_megapixels,
    )
    write_model(fitted.model, output)
    for error in fitted.errors:
        print(error, file=sys.stderr)
    count = f"{fitted.pictures} of {fitted.pictures + len(fitted.errors)} pictures"
    print(f"{len(fitted.model.classes)} classes from {count} are in {output}")
    raise typer.Exit(1 if fitted.errors else 0)
