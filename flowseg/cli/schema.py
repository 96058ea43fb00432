import json

from flowseg.cli import options


def schema(plugins: options.Plugins = None) -> None:
    """Print a JSON Schema of pipeline files, for editors."""
    from flowseg.graph.schema import pipeline_schema
    from flowseg.pipeline import BUILT_IN

    options.load_plugins(plugins)
    print(json.dumps(pipeline_schema(BUILT_IN), indent=1))
