from flowseg.graph.value import Laws
from flowseg.values.channels import are_names
from flowseg.values.features import Features


class Layered(Features):
    """Features with more channels on coarser grids, each of which spans the picture.

    Smooth channels take little memory that way. The stages of `taught` read every layer at each
    pixel. Other stages see only the channels at full size.
    """

    layers: tuple[Features, ...] = ()
    finer: tuple[int, ...] = ()
    """For each channel of the layers, the place in `every_channel` of what it blurs, or -1."""
    of_edges: tuple[str, ...] = ()
    """The channels that any edge raises. Strokes, which avoid edges, cannot teach their use."""

    @classmethod
    def of(cls, features: Features) -> "Layered":
        if isinstance(features, Layered):
            return features
        return cls(features.data, features.channels, features.resolution, features.mask)

    @property
    def every_channel(self) -> tuple[str, ...]:
        return (*self.channels, *(name for layer in self.layers for name in layer.channels))

    def layout(self) -> Laws:
        yield from super().layout()
        yield "all channels have distinct names", are_names(self.every_channel)
        yield "layers are not masked", all(layer.mask is None for layer in self.layers)
        places = range(len(self.channels), len(self.every_channel))
        are_earlier = all(-1 <= finer < place for finer, place in zip(self.finer, places))
        yield "each blur is of an earlier channel", are_earlier and len(self.finer) == len(places)
