import json

from flowseg.cli import options


def schema(plugins: options.Plugins = None) -> None:
    """Print a JSON Schema of pipeline files, for editors."""
    from flowseg.compose.catalogue import vocabulary
    from flowseg.graph.language.schema import pipeline_schema

    options.load_plugins(plugins)
    print(json.dumps(pipeline_schema(vocabulary()), indent=1))
