"""A live page on which to compose and tune a pipeline. docs/architecture.md tells how it works."""

from importlib.util import find_spec

from flowseg.errors import UsageError

if not all(map(find_spec, ("starlette", "uvicorn", "websockets"))):
    raise UsageError('The editor needs its extra. In a clone: pip install ".[editor]"')

from flowseg.editor.server import Editor

__all__ = ["Editor"]
