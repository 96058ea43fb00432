import html
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.graph.value import Laws, Value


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

    def to_pandas(self) -> Any:
        """A data frame of its own. This needs pandas, which flowseg does not install."""
        import pandas

        return pandas.DataFrame(self.columns, copy=True)

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Any) -> str:
            texts = (f"{cell:.5g}" if isinstance(cell, float) else str(cell) for cell in cells)
            return (
                "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"
            )

        body = "".join(line("td", row.values()) for row, _ in zip(self.rows(), range(100)))
        return f"<table>{line('th', self.columns)}{body}</table><p>{len(self)} rows</p>"
