"""A progress bar on the terminal, with the node that is running."""

import sys
from functools import cached_property
from typing import Any

from flowseg.graph.engine.observing import Observer


class ProgressBar(Observer):
    """It appears when there is something to wait for, so one cached picture does not import it."""

    def __init__(self, description: str, count: int) -> None:
        self.description, self.count = description, count

    @cached_property
    def _bar(self) -> Any:
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[node]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        self._task = bar.add_task(self.description, total=self.count, node="")
        bar.start()
        return bar

    def started(self, node: str) -> None:
        self._bar.update(self._task, node=node)

    def advance(self) -> None:
        if self.count > 1:
            self._bar.advance(self._task)

    def close(self) -> None:
        if "_bar" in vars(self):
            self._bar.stop()
