import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import flowseg
from flowseg.cli import options, studies


@options.reads_pictures
def ablate(
    study: studies.Name,
    output: studies.Output = Path("flowseg-study"),
    images: studies.Images = None,
    truth: studies.Truth = None,
    choose_on: studies.ChooseOn = None,
    choose_truth: studies.ChooseTruth = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check and count.")] = False,
    plugins: options.Plugins = None,
    **shared: Any,
) -> None:
    """Compare variants of a pipeline over a set of images."""
    from flowseg.cli.telling import Notes

    options.load_plugins(plugins)
    running, chosen = studies.running_options(shared), studies.for_choosing(choose_on, choose_truth)
    loaded = flowseg.load_study(study, images=images, truth=truth, choose_on=chosen, **shared)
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
    studies.conclude(findings, output)
