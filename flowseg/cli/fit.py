import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import flowseg
from flowseg.cli import options

if TYPE_CHECKING:
    from flowseg.values import Table

_MOST_LISTED = 5


@options.reads_pictures
def fit(
    pipeline: options.PipelineName,
    pictures: options.Pictures,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL.json", help="The model.")
    ],
    classes: options.Classes = None,
    names: Annotated[
        options.Texts,
        typer.Option("--name", metavar="LABEL=NAME", help="Name a class, by its id or its colour."),
    ] = None,
    max_distance: Annotated[
        float | None, typer.Option(min=1e-6, help="Reject colours this far (ΔE) from every class.")
    ] = None,
    settings: options.Settings = None,
    swaps: options.Swaps = None,
    skips: options.Skips = None,
    plugins: options.Plugins = None,
    **shared: Any,
) -> None:
    """Fit one set of classes to many pictures, or to examples, for flowseg run apply-model."""
    from flowseg.cli.telling import Notes

    named = options.pairs("--name", names, "LABEL=NAME")
    fitted = flowseg.fit(
        options.edited_pipeline(pipeline, plugins, settings, swaps, skips),
        pictures,
        output,
        classes=classes,
        names={int(key) if key.isdecimal() else key: name for key, name in named.items()},
        max_distance=max_distance,
        observer=Notes(),
        **shared,
    )
    for error in fitted.errors:
        print(error, file=sys.stderr)
    count = f"{fitted.pictures} of {fitted.pictures + len(fitted.errors)} pictures"
    print(f"{len(fitted.model.classes)} classes from {count} are in {output}")
    if fitted.scores and fitted.doubts:
        _print_account(fitted.scores, fitted.doubts)
    raise typer.Exit(1 if fitted.errors else 0)


def _print_account(scores: "Table", doubts: "Table") -> None:
    described = [name for name in ("label", "name", "colour", "pictures") if name in scores.columns]
    rows = [[*described, "pixels", "IoU on pictures left out"]]
    for row in scores.rows():
        iou = f"{row['iou']:.3f}" if row["pictures"] > 1 else "needs two pictures"
        rows.append([*(str(row[name]) for name in described), f"{row['pixels']:,}", iou])
    print()
    options.print_table(rows)
    print("\nIt is least sure of these, by the share of their pixels in doubt:")
    doubtful = (
        [f"{row['doubt']:.1%}", row["picture"], "has examples" * row["has_examples"]]
        for row in islice(doubts.rows(), _MOST_LISTED)
    )
    options.print_table(doubtful, "  ")
