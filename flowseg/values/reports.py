"""Values that are meant for people."""

import html
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.arrays import Bytes
from flowseg.graph.value import Laws, Value, array_of


class Table(Value):
    """Named columns of equal length, of numbers or text. It is written as CSV."""

    columns: dict[str, NDArray[Any]]

    def __post_init__(self) -> None:
        arrays = {name: np.asarray(column) for name, column in self.columns.items()}
        object.__setattr__(self, "columns", arrays)
        super().__post_init__()

    def layout(self) -> Laws:
        shapes = {column.shape for column in self.columns.values()}
        yield "columns are vectors of one length", len(shapes) == 1 and len(shapes.pop()) == 1

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def rows(self) -> Iterator[dict[str, Any]]:
        for row in zip(*(column.tolist() for column in self.columns.values())):
            yield dict(zip(self.columns, row))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Any) -> str:
            texts = (f"{cell:.5g}" if isinstance(cell, float) else str(cell) for cell in cells)
            return (
                "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"
            )

        body = "".join(line("td", row.values()) for row, _ in zip(self.rows(), range(100)))
        return f"<table>{line('th', self.columns)}{body}</table><p>{len(self)} rows</p>"


class Picture(Value):
    """The bytes of a PNG file, so that a cached run does not encode it again."""

    file: Bytes = array_of(np.uint8)

    @classmethod
    def from_png(cls, png: bytes) -> "Picture":
        return cls(np.frombuffer(png, np.uint8))

    def layout(self) -> Laws:
        yield "it is a PNG file", self.file[:4].tobytes() == b"\x89PNG"

    def png(self, context: Sequence[Value] = ()) -> bytes:
        return self.file.tobytes()
