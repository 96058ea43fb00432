"""What a search tried."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from flowseg.values import Table


class Trial(NamedTuple):
    chosen: dict[str, Any]
    objective: float
    """Higher is better. It is NaN if the trial failed."""
    means: list[float]
    """For each of the study's columns."""
    error: str | None = None

    @property
    def cause(self) -> str:
        """The error's first line and its last, which has a node's own message."""
        lines = (self.error or "").splitlines()
        return " ".join(line.strip() for line in dict.fromkeys(lines[:1] + lines[-1:]))


class History(NamedTuple):
    trials: list[Trial]
    """The baseline first."""
    importances: dict[str, float]
    """Shares of 1, the largest first. There are none if too few trials differ."""

    @property
    def best(self) -> int:
        return int(np.nanargmax([trial.objective for trial in self.trials]))

    @property
    def failures(self) -> int:
        return sum(trial.error is not None for trial in self.trials)

    def table(self, columns: Sequence[str]) -> Table:
        rows = [
            {"trial": index, "objective": trial.objective}
            | {
                f"search:{name}": np.nan if value is None else value
                for name, value in trial.chosen.items()
            }
            | dict(zip(columns, trial.means or [np.nan] * len(columns)))
            | {"error": trial.cause}
            for index, trial in enumerate(self.trials)
        ]
        return Table({name: np.array([row[name] for row in rows]) for name in rows[0]})
