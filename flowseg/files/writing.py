"""Values as the bytes of files."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from flowseg.base import threads
from flowseg.drawing import rasters
from flowseg.values import Image, Labels, Outlines, Picture, Table, Value

CSV_START = "\ufeff".encode()
"""Without it, Excel misreads names that are not ASCII."""


def files_of(value: Value) -> dict[str, bytes]:
    """The files that hold an output, by suffix."""
    if isinstance(value, Labels):
        return dict([_label_file(value)])
    if isinstance(value, Table):
        return {".csv": table_file(value)}
    if isinstance(value, Outlines):
        return {".geojson": json.dumps(value.geojson()).encode(), ".svg": value.svg().encode()}
    if isinstance(value, Image):
        return {".png": rasters.png(value.thumbnail(max(value.shape)))}
    picture = {".png": png} if (png := value.png()) else {}
    if isinstance(value, Picture):
        return picture
    if not value.per_pixel:
        return picture | {".json": json_file(value)}
    archive = io.BytesIO()
    fields = {name: np.asarray(part) for name, part in value.contents().items()}
    arrays: Any = {name: part for name, part in fields.items() if not part.dtype.hasobject}
    np.savez(archive, **arrays)
    return picture | {".npz": archive.getvalue()}


def _label_file(labels: Labels) -> tuple[str, bytes]:
    if labels.highest <= 65_535:
        return ".png", rasters.png(labels.ids.astype(np.uint16))
    from tifffile import imwrite

    file = io.BytesIO()
    imwrite(file, labels.ids, photometric="minisblack", compression="zlib")
    return ".tif", file.getvalue()


def mask_files(labels: Labels, ids: Sequence[int]) -> dict[str, bytes]:
    """A picture for each id, white where that id is."""
    files = threads.each(lambda label: rasters.png(labels.ids == label), ids)
    return {f"mask-{label}.png": file for label, file in zip(ids, files)}


def table_file(table: Table) -> bytes:
    return CSV_START + csv_lines([list(table.columns), *(row.values() for row in table.rows())])


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(cell) for cell in row] for row in rows)
    return text.getvalue().encode(errors="replace")


def _cell(cell: Any) -> Any:
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell + 0:.10g}"
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
    return f"'{cell}" if is_formula else cell  # a spreadsheet would run it


def json_file(data: Any) -> bytes:
    def plain(other: Any) -> Any:
        if isinstance(other, Value):
            return other.contents()
        return other.tolist() if hasattr(other, "tolist") else repr(other)

    return (json.dumps(data, indent=1, default=plain) + "\n").encode()
