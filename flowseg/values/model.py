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
from flowseg.values.network import Network

Colour = str | Sequence[int]


class Model(Value):
    """Fixed classes to apply to many pictures. Components that share a name are one class."""

    classifier: Mixture | Network
    names: tuple[str, ...]
    """One for each component of a mixture, or each class of a network."""
    features: str | None = None
    """The pipeline from a picture to the classifier's channels, as JSON. None is plain CIELAB."""
    max_distance: float | None = None
    """Reject what is this far from every component's mean: in ΔE, for CIELAB."""
    needs_mask: bool = False
    """Whether it was fitted under masks from files, which applying it then needs too."""

    @classmethod
    def from_colours(cls, colours: Mapping[str, Colour], max_distance: float | None = None) -> Self:
        """Classes by the nearest of some sRGB colours: "#3a7d2c", "teal" or (58, 125, 44)."""
        means = np.reshape([lab_of_colour(colour) for colour in colours.values()], (-1, 3))
        return cls(Mixture.of_centres(means, ("L", "a", "b")), tuple(colours), None, max_distance)

    @classmethod
    def unnamed(cls, classifier: Mixture | Network) -> Self:
        """With the names that classes have until someone gives them others."""
        labels = range(1, len(classifier) + 1)
        taught = classifier.labels if isinstance(classifier, Network) else None
        return cls(classifier, tuple(f"class {label}" for label in taught or labels))

    @property
    def legend(self) -> dict[int, str]:
        """Each class's name, by its label.

        A mixture's are numbered from 1. A network's keep their examples' ids, the lowest if merged.
        """
        if isinstance(self.classifier, Mixture):
            return dict(enumerate(dict.fromkeys(self.names), 1))
        pairs = sorted(zip(self.classifier.labels, self.names))
        lowest = {name: label for label, name in reversed(pairs)}
        return {label: name for label, name in pairs if label == lowest[name]}

    @property
    def classes(self) -> tuple[str, ...]:
        """The names, in the order of their labels."""
        return tuple(self.legend.values())

    @property
    def is_named(self) -> bool:
        return self.names != self.unnamed(self.classifier).names

    def renamed(self, names: Mapping[int, str]) -> Self:
        """Name classes by their labels. Giving several the same name merges them."""
        legend = self.legend
        for label, name in names.items():
            if label not in legend:
                raise InputError(f"There is no class {label}, only {', '.join(map(str, legend))}.")
            if not (isinstance(name, str) and name):
                raise InputError(f"The name of class {label} must be some text, not {name!r}.")
        changes = {legend[label]: name for label, name in names.items()}
        return self.replace(names=tuple(changes.get(name, name) for name in self.names))

    def layout(self) -> Laws:
        yield "each component has a name", len(self.names) == len(self.classifier)
        has_means = isinstance(self.classifier, Mixture)
        yield "only a mixture has a max_distance", has_means or self.max_distance is None

    def laws(self) -> Laws:
        distance = self.max_distance
        yield "max_distance is positive and finite", distance is None or 0 < distance < np.inf

    def _repr_html_(self) -> str:
        items = (f'<li value="{k}">{html.escape(name)}</li>' for k, name in self.legend.items())
        return f"<ol>{''.join(items)}</ol>"


def lab_of_colour(colour: Colour) -> Doubles:
    try:
        rgb: ArrayLike = PIL.ImageColor.getrgb(colour)[:3] if isinstance(colour, str) else colour
        levels = np.array(rgb, np.float64).reshape(3)
    except ValueError:
        levels = np.full(3, -1.0)
    if not ((levels >= 0) & (levels <= 255)).all():
        raise InputError(f'{colour!r} is no colour. Write "#3a7d2c", "teal" or [58, 125, 44].')
    return srgb.to_lab(levels / 255)
