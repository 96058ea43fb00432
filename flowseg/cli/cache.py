import re
from typing import Annotated

import typer

import flowseg
from flowseg.cli import options
from flowseg.errors import UsageError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Inspect or empty the cache.")


def _amount(entries: int, size: int) -> str:
    return f"{entries:,} entries, {size / 1e6:,.1f} MB"


@app.command()
def info(plugins: options.Plugins = None) -> None:
    """Show where the cache is, and its size."""
    cache = flowseg.Cache()
    print(f"{cache.folder}\n{_amount(*cache.usage())} of at most {cache.limit / 1e6:,.0f} MB")


@app.command()
def prune(
    size: Annotated[str | None, typer.Option(help="Such as 500MB. By default, the limit.")] = None,
    plugins: options.Plugins = None,
) -> None:
    """Delete the entries used least recently, down to a size."""
    from flowseg.graph.caching.disk import parse_size

    if size and re.search(r"[1-9][\d.\s]*$", size):
        raise UsageError(f"--size {size} needs a unit, as in {size}MB.")
    print(f"Deleted {_amount(*flowseg.Cache().prune(parse_size(size) if size else None))}")


@app.command()
def clear(plugins: options.Plugins = None) -> None:
    """Delete every entry."""
    print(f"Deleted {_amount(*flowseg.Cache().clear())}")
