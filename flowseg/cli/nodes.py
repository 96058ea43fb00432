from typing import Annotated

import typer

from flowseg.cli import options
from flowseg.errors import UsageError, suggest


def nodes(
    name: Annotated[str | None, typer.Argument(help="A node to describe in full.")] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Write the whole reference.")
    ] = False,
    plugins: options.Plugins = None,
) -> None:
    """List the nodes, or describe one."""
    from flowseg.graph import reference
    from flowseg.graph.plugins import known_nodes

    options.load_plugins(plugins)
    known = dict(sorted(known_nodes().items()))
    if name is not None and name not in known:
        raise UsageError(f'There is no node "{name}". {suggest(name, known)}')
    if markdown:
        print(reference.markdown([known[name]] if name else list(known.values())), end="")
    elif name is None:
        options.print_table([node.name, node.summary] for node in known.values())
    else:
        print(f"{known[name]!r}\n\n{known[name].doc}\n")
        options.print_table(reference.settings_table(known[name]), "  ")
