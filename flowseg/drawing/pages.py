"""HTML pages, in which all text is escaped."""

from collections.abc import Iterator
from typing import Any


def render(template: str, **names: Any) -> Iterator[bytes]:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("flowseg.drawing"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    parts = environment.get_template(template).generate(names)
    return (part.encode(errors="replace") for part in parts)
