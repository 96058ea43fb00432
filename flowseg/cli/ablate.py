import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import flowseg
from flowseg.cli import options


@options.reads_pictures
def ablate(
    study: Annotated[str, typer.Argument(metavar="STUDY", help="A built-in name or a file.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the results go.")
    ] = Path("flowseg-study"),
    images: Annotated[
        options.Texts, typer.Option(metavar="PATH", help="In place of the study's images.")
    ] = None,
    truth: Annotated[Path | None, typer.Option(help="In place of the study's truths.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check and count.")] = False,
    plugins: options.Plugins = None,
    no_cache: options.NoCache = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Compare variants of a pipeline over a set of images."""
    from flowseg.studies.run import ImageSet
    from flowseg.studies.tables import summary_cells

    options.load_plugins(plugins)
    loaded = flowseg.load_study(study, images=images, truth=truth, **reading)
    for note in loaded.notes:
        print(note, file=sys.stderr)
    if dry_run:
        shared, alone = loaded.work()
        sets = [name for name, data in loaded.data.items() if data.images or data.scenes]
        count = sum(len(ImageSet(loaded, name).names) for name in sets)
        options.print_table([variant.name] for variant in loaded.variants)
        print(f"\n{len(loaded.variants)} variants on {count} images.")
        print(
            f"{shared} stages an image instead of {alone}: {1 - shared / max(alone, 1):.0%} saved."
        )
        return
    with options.resumable():
        findings = flowseg.ablate(
            loaded, output, cache=not no_cache, jobs=jobs, scheduler=scheduler
        )
    options.print_table(summary_cells(findings, most_scores=2))
    print("", *findings.caveats, f"All scores are in {output / 'report.html'}", sep="\n")
    for error in [error for each in findings.sets.values() for error in each.errors][:3]:
        print(error, file=sys.stderr)
    raise typer.Exit(1 if findings.failures else 0)
