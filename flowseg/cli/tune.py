import logging
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import flowseg
from flowseg.cli import options, studies


@options.reads_pictures
def tune(
    study: studies.Name,
    output: studies.Output = Path("flowseg-tuning"),
    images: studies.Images = None,
    truth: studies.Truth = None,
    choose_on: studies.ChooseOn = None,
    choose_truth: studies.ChooseTruth = None,
    trials: Annotated[int | None, typer.Option(min=1, help="In place of the study's.")] = None,
    plugins: options.Plugins = None,
    **shared: Any,
) -> None:
    """Search for a pipeline's best settings, and test them on other images."""
    from flowseg.cli.telling import Notes

    options.load_plugins(plugins)
    running = studies.running_options(shared)
    chosen = studies.for_choosing(choose_on, choose_truth)
    loaded = flowseg.load_study(
        study, images=images, truth=truth, choose_on=chosen, trials=trials, **shared
    )
    progress = logging.getLogger("flowseg.progress")
    progress.setLevel(logging.INFO)
    progress.handlers, progress.propagate = [logging.StreamHandler(sys.stderr)], False
    with options.resumable():
        findings = flowseg.tune(loaded, output, observer=Notes(), **running)
    assert findings.history is not None
    trials_run = findings.history.trials
    before, after = trials_run[0].chosen, trials_run[findings.history.best].chosen
    rows = (
        [
            name,
            "as is" if before[name] is None else str(before[name]),
            "as is" if after[name] is None else str(after[name]),
        ]
        for name in after
    )
    options.print_table([["setting", "baseline", "best"], *rows])
    print()
    studies.conclude(findings, output)
