import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import flowseg
from flowseg.cli import options

if TYPE_CHECKING:
    from flowseg.batch import Finished


@options.reads_pictures
def run(
    pipeline: options.PipelineName,
    pictures: options.Pictures,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Each input gets a folder here.")
    ] = Path("flowseg-out"),
    classes: options.Classes = None,
    settings: options.Settings = None,
    swaps: options.Swaps = None,
    skips: options.Skips = None,
    keep: Annotated[
        options.Texts, typer.Option(metavar="NODE", help="Draw this stage too.")
    ] = None,
    export: Annotated[
        options.Texts,
        typer.Option(
            metavar="KIND", help="Write colours, borders, masks, regions or outlines too."
        ),
    ] = None,
    pixels_per_mm: Annotated[float | None, typer.Option(help="Give sizes in mm too.")] = None,
    plugins: options.Plugins = None,
    explain: Annotated[bool, typer.Option("--explain", help="Say why each node ran.")] = False,
    **shared: Any,
) -> None:
    """Segment pictures."""
    from flowseg.cli.telling import Explanation

    explanation = Explanation()

    def report(finished: "Finished") -> None:
        if finished.error:
            print(finished.error, file=sys.stderr)
        elif explain:
            explanation.print()

    with options.resumable():
        batch = flowseg.run_batch(
            options.edited_pipeline(pipeline, plugins, settings, swaps, skips),
            pictures,
            output,
            classes=classes,
            keep=keep or (),
            export=[name for each in export or () for name in each.split(",")],
            pixels_per_mm=pixels_per_mm,
            on_finished=report,
            observer=explanation,
            **shared,
        )
    failed = sum(bool(finished.error) for finished in batch)
    if len(batch) > 1:
        print(f"{len(batch) - failed} of {len(batch)} pictures done. Results are in {output}")
    elif not failed:
        record = batch[0].record()
        count = sum(bool(row.get("pixels")) for row in record.get("classes", ()))
        found = f"{count} {'class' if count == 1 else 'classes'}. " if count else ""
        if "objects" in record:
            count = record["objects"]["count"]
            found = f"{count} {'object' if count == 1 else 'objects'}. "
        print(f"{found}Results are in {batch[0].folder}")
    raise typer.Exit(1 if failed else 0)
