"""What ablate and tune share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flowseg.cli import options

if TYPE_CHECKING:
    from flowseg.studies import Findings

Name = Annotated[str, typer.Argument(metavar="STUDY", help="A built-in name or a file.")]
Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="Where the results go.")
]
Images = Annotated[
    options.Texts, typer.Option(metavar="PATH", help="In place of the study's images.")
]
Truth = Annotated[Path | None, typer.Option(help="In place of the study's truths.")]
ChooseOn = Annotated[options.Texts, typer.Option(metavar="PATH", help="The images to choose on.")]
ChooseTruth = Annotated[Path | None, typer.Option(help="Their truths.")]


def running_options(shared: dict[str, Any]) -> dict[str, Any]:
    """Take from the shared options those that are not for loading a study."""
    return {name: shared.pop(name) for name in ("cache", "jobs", "scheduler") if name in shared}


def for_choosing(images: options.Texts, truth: Path | None) -> dict[str, Any] | None:
    return {key: given for key, given in (("images", images), ("truth", truth)) if given} or None


def conclude(findings: "Findings", output: Path) -> None:
    from flowseg.studies.summary_text import berkeley_cells, summary_cells

    options.print_table(summary_cells(findings, most_scores=2))
    if findings.berkeley:
        print()
        options.print_table(berkeley_cells(findings.berkeley))
    verdicts = [findings.verdict] if findings.verdict else []
    print("", *verdicts, *findings.caveats, f"All scores are in {output / 'report.html'}", sep="\n")
    for error in [error for each in findings.sets.values() for error in each.errors][:3]:
        print(error, file=sys.stderr)
    history = findings.history
    has_no_trial = history is not None and history.failures == len(history.trials) - 1
    raise typer.Exit(1 if findings.failures or has_no_trial else 0)
