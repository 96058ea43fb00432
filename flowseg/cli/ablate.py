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
    **shared: Any,
) -> None:
    """Compare variants of a pipeline over a set of images."""
    from flowseg.cli.telling import Notes
    from flowseg.studies.summary_text import summary_cells

    options.load_plugins(plugins)
    running = {name: shared.pop(name) for name in ("cache", "jobs", "scheduler") if name in shared}
    loaded = flowseg.load_study(study, images=images, truth=truth, **shared)
    for note in loaded.notes:
        print(note, file=sys.stderr)
    if dry_run:
        together, alone = loaded.work()
        sets = [name for name, data in loaded.data.items() if data.images or data.scenes]
        count = sum(len(loaded.cases(name)) for name in sets)
        options.print_table([variant.name] for variant in loaded.variants)
        print(f"\n{len(loaded.variants)} variants on {count} images.")
        saved = 1 - together / max(alone, 1)
        print(f"{together} stages an image instead of {alone}: {saved:.0%} saved.")
        return
    with options.resumable():
        findings = flowseg.ablate(loaded, output, observer=Notes(), **running)
    options.print_table(summary_cells(findings, most_scores=2))
    print("", *findings.caveats, f"All scores are in {output / 'report.html'}", sep="\n")
    for error in [error for each in findings.sets.values() for error in each.errors][:3]:
        print(error, file=sys.stderr)
    raise typer.Exit(1 if findings.failures else 0)
