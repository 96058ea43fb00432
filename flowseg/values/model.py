import html
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import PIL.ImageColor
from numpy.typing import ArrayLike

from flowseg.base import srgb
from flowseg.base.arrays import Doubles
from flowseg.errors import InputError
from flowseg.graph.value import Laws, Value
from flowseg.values.mixture import Mixture

Colour = str | Sequence[int]


class Model(Value):
    """Fixed classes to apply to many pictures. Components that share a name are one class."""

    mixture: Mixture
    names: tuple[str, ...]
    """One for each component."""
    features: str | None = None
    """The pipeline from a picture to the mixture's channels, as JSON. None is plain CIELAB."""
    max_distance: float | None = None
    """Reject what is this far from every component's mean: in ΔE, for CIELAB."""
    needs_mask: bool = False
    """Whether it was fitted under masks from files, which applying it then needs too."""

    @classmethod
    def from_colours(cls, colours: Mapping[str, Colour], max_distance: float | None = None) -> Self:
        """Classes by the nearest of some sRGB colours: "#3a7d2c", "teal" or (58, 125, 44)."""
        means = np.reshape([lab_of_colour(colour) for colour in colours.values()], (-1, 3))
        return cls(Mixture.of_centres(means, ("L", "a", "b")), tuple(colours), None, max_distance)

    @staticmethod
    def default_names(count: int) -> tuple[str, ...]:
        """What components are called until someone names them."""
        return tuple(f"class {label}" for label in range(1, count + 1))

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of labels 1, 2 and so on."""
        return tuple(dict.fromkeys(self.names))

    @property
    def is_named(self) -> bool:
        return self.names != self.default_names(len(self.names))

    def renamed(self, names: Mapping[int, str]) -> Self:
        """Name classes by their labels. Giving several the same name merges them."""
        if unknown := set(names) - set(range(1, len(self.classes) + 1)):
            raise InputError(f"There is no class {unknown.pop()}, only 1 to {len(self.classes)}.")
        renamed = (names.get(self.classes.index(name) + 1, name) for name in self.names)
        return self.replace(names=tuple(renamed))

    def layout(self) -> Laws:
        yield "each component has a name", len(self.names) == len(self.mixture)

    def laws(self) -> Laws:
        distance = self.max_distance
        yield "max_distance is positive and finite", distance is None or 0 < distance < np.inf

    def _repr_html_(self) -> str:
        return f"<ol>{''.join(f'<li>{html.escape(name)}</li>' for name in self.classes)}</ol>"


def lab_of_colour(colour: Colour) -> Doubles:
    try:
        rgb: ArrayLike = PIL.ImageColor.getrgb(colour)[:3] if isinstance(colour, str) else colour
        levels = np.array(rgb, np.float64).reshape(3)
    except ValueError:
        levels = np.full(3, -1.0)
    if not ((levels >= 0) & (levels <= 255)).all():
        raise InputError(f'{colour!r} is no colour. Write "#3a7d2c", "teal" or [58, 125, 44].')
    return srgb.to_lab(levels / 255)
