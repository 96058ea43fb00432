from typing import Annotated

import typer

import flowseg
from flowseg.cli import options


def pipelines(
    name: Annotated[
        str | None, typer.Argument(help="A pipeline to print as one flat file.")
    ] = None,
    plugins: options.Plugins = None,
) -> None:
    """List the built-in pipelines, or print one to edit."""
    from flowseg.compose.catalogue import BUILT_IN, STUDIES

    options.load_plugins(plugins)
    if name is None:
        options.print_table([each, flowseg.load(each).description] for each in BUILT_IN)
        print(f"\nStudies, for flowseg ablate or tune: {', '.join(STUDIES)}")
    else:
        print(flowseg.load(name).to_yaml(), end="")
