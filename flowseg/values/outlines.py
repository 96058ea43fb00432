from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from flowseg.base.arrays import Ids, Integers
from flowseg.drawing.rasters import distinct_colours
from flowseg.graph.value import Laws, Value, array_of


class Outlines(Value):
    """A polygon for each connected region, along the pixels' edges: its outer ring, then its holes.

    Rings are runs of `corners` (x, y), and polygons are runs of rings. `*_ends` give the runs.
    """

    per_pixel: ClassVar[bool] = True

    corners: Ids = array_of(np.int32)
    ring_ends: Integers = array_of(np.int64)
    polygon_ends: Integers = array_of(np.int64)
    labels: Ids = array_of(np.int32)
    size: tuple[int, int]
    """The picture's width and height."""
    names: tuple[str, ...] = ()
    """Of labels 1, 2 and so on, if they have names."""

    def layout(self) -> Laws:
        yield "corners are rows of x, y", self.corners.ndim == 2 and self.corners.shape[1] == 2
        yield "each polygon has a label", self.labels.shape == self.polygon_ends.shape

    def polygons(self) -> Iterator[tuple[int, list[Any]]]:
        """Each region's label and closed rings."""
        rings = [ring.tolist() for ring in np.split(self.corners, self.ring_ends[:-1])]
        starts = [0, *self.polygon_ends.tolist()]
        for label, start, end in zip(self.labels.tolist(), starts, starts[1:]):
            yield label, [[*ring, ring[0]] for ring in rings[start:end]]

    def geojson(self) -> dict[str, Any]:
        """In pixel coordinates, with regions numbered as in the region table.

        `classification` is where QuPath looks for an object's class.
        """
        names = {label: name for label, name in enumerate(self.names, 1) if name}
        labels = np.unique(self.labels)
        colours = dict(zip(labels.tolist(), distinct_colours(labels).tolist()))
        features = []
        for region, (label, rings) in enumerate(self.polygons(), 1):
            properties: dict[str, Any] = {"region": region, "label": label}
            if label in names:
                properties["name"] = names[label]
            name = names.get(label, f"class {label}")
            properties["classification"] = {"name": name, "color": colours[label]}
            geometry = {"type": "Polygon", "coordinates": rings}
            features.append({"type": "Feature", "properties": properties, "geometry": geometry})
        return {"type": "FeatureCollection", "features": features}

    def svg(self) -> str:
        """A group for each class, in contrasting colours."""
        paths: dict[int, list[str]] = {}
        for label, rings in self.polygons():
            moves = "".join(
                "M" + " ".join(f"{x},{y}" for x, y in ring[:-1]) + "Z" for ring in rings
            )
            paths.setdefault(label, []).append(f'<path d="{moves}"/>')
        width, height = self.size
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" fill-rule="evenodd">'
        ]
        for label, colour in zip(sorted(paths), distinct_colours(np.array(sorted(paths), int))):
            lines += [
                f'<g id="class-{label}" fill="#{colour.tobytes().hex()}">',
                *paths[label],
                "</g>",
            ]
        return "\n".join([*lines, "</svg>", ""])

    def _repr_html_(self) -> str:
        return self.svg()
