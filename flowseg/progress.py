"""A progress bar on the terminal, and nothing elsewhere."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def tracked(items: Iterable[Item], count: int, description: str) -> Iterable[Item]:
    if count < 2 or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, count, console=Console(stderr=True), transient=True)
