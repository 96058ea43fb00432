from enum import StrEnum
from typing import Annotated

import typer

from flowseg.cli import options


class Format(StrEnum):
    MERMAID = "mermaid"
    DOT = "dot"
    SVG = "svg"


def graph(
    pipeline: options.PipelineName,
    format: Annotated[Format, typer.Option(help="The diagram's language.")] = Format.MERMAID,
    settings: options.Settings = None,
    swaps: options.Swaps = None,
    skips: options.Skips = None,
    plugins: options.Plugins = None,
) -> None:
    """Print a pipeline's typed graph as the source of a diagram."""
    edited = options.edited_pipeline(pipeline, plugins, settings, swaps, skips)
    print(edited.diagram(format.value), end="")
