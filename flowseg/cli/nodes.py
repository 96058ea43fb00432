import json
from typing import Annotated

import typer

import flowseg
from flowseg.cli import options
from flowseg.errors import UsageError, suggest


def nodes(
    name: Annotated[str | None, typer.Argument(help="A node, or a built-in pipeline.")] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Write the whole reference.")
    ] = False,
    plugins: options.Plugins = None,
) -> None:
    """List the nodes, describe one, or show a pipeline's settings."""
    from flowseg.compose.catalogue import BUILT_IN, known_nodes
    from flowseg.graph import reference

    options.load_plugins(plugins)
    known = dict(sorted(known_nodes().items()))
    if name in BUILT_IN and name not in known:
        for stage, task in flowseg.load(name).plan().tasks.items():
            print(f"{stage}: {task.node.name}. {task.node.summary}")
            for key, value in task.settings_json.items():
                print(f"  {stage}.{key}={json.dumps(value)}")
        return
    if name is not None and name not in known:
        raise UsageError(f'There is no node "{name}". {suggest(name, known)}')
    if markdown:
        print(reference.markdown([known[name]] if name else list(known.values())), end="")
    elif name is None:
        options.print_table([node.name, node.summary] for node in known.values())
    else:
        print(f"{known[name]!r}\n\n{reference.description(known[name])}\n")
        options.print_table(reference.settings_table(known[name]), "  ")
