from collections.abc import Sequence
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from flowseg.base import srgb
from flowseg.base.arrays import Bytes, Floats, Mask
from flowseg.drawing import rasters
from flowseg.graph.value import Laws, Value, array_of
from flowseg.kernels.cielab import lab_to_coded
from flowseg.values.channels import are_names, indices_of
from flowseg.values.raster import Raster


class Features(Raster):
    """A vector at each pixel, as channels × rows × columns.

    A channel's resolution is the smallest difference in it that matters. It sets the size of cells
    and the floor of covariances. What lies under the mask is arbitrary.
    """

    data: Floats = array_of(np.float32)
    channels: tuple[str, ...]
    resolution: tuple[float, ...]
    mask: Mask | None = array_of(np.bool_, default=None)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.data.shape[1], self.data.shape[2]

    def layout(self) -> Laws:
        yield "data is channels × rows × columns", self.data.ndim == 3
        yield "channels have distinct names", are_names(self.channels)
        yield (
            "each channel has a name and a resolution",
            len(self.data) == len(self.channels) == len(self.resolution),
        )
        yield "resolutions are positive", all(step > 0 for step in self.resolution)
        yield from super().layout()

    def laws(self) -> Laws:
        yield "valid pixels are finite", np.isfinite(self.data).all(where=self.valid)

    def with_data(self, data: Floats) -> Self:
        """The same kind of features with other data, as a filter gives. Normals are rescaled."""
        return self.replace(data=data)

    def select(self, channels: Sequence[str]) -> "Features":
        """Only these channels, in this order."""
        if tuple(channels) == self.channels:
            return self
        indices = indices_of(channels, self.channels, "features")
        is_run = indices == list(range(indices[0], indices[-1] + 1))
        data = self.data[indices[0] : indices[-1] + 1] if is_run else self.data[indices]
        return Features(
            data, tuple(channels), tuple(self.resolution[i] for i in indices), self.mask
        )

    @property
    def planar(self) -> Floats:
        """Channels × pixels."""
        return self.data.reshape(len(self.data), -1)

    def drawn(self, pick: rasters.Pick) -> Bytes:
        colours = rasters.stretched(np.moveaxis(self.data[:3], 0, -1), self.valid, pick)
        return rasters.chequered(colours, pick(self.valid))

    def png(self, context: Sequence[Value] = ()) -> bytes:
        return rasters.png(rasters.enlarged(self.drawn(rasters.shrink)))


class Lab(Features):
    """CIELAB under D65, in which distance is ΔE."""

    channels: tuple[str, ...] = ("L", "a", "b")
    resolution: tuple[float, ...] = (1.0, 1.0, 1.0)

    def layout(self) -> Laws:
        yield "channels are L, a, b", self.channels == ("L", "a", "b")
        yield from super().layout()

    def drawn(self, pick: rasters.Pick) -> Bytes:
        lab = np.stack([pick(plane) for plane in self.data])
        colours = np.empty((*lab.shape[1:], 3), np.uint8)
        matrix = np.linalg.inv(srgb.TO_XYZ).astype(np.float32)
        lab_to_coded(lab.reshape(3, -1), matrix, srgb.encoding_table(), colours.reshape(-1, 3))
        return rasters.chequered(colours, pick(self.valid))


class Munsell(Features):
    """Munsell colour: value with the Cartesian form (S1, S2) of hue and chroma, or H, V, C."""

    channels: tuple[str, ...] = ("V", "S1", "S2")
    resolution: tuple[float, ...] = (0.1, 0.2, 0.2)

    def layout(self) -> Laws:
        yield (
            "channels are V, S1, S2 or H, V, C",
            self.channels in (("V", "S1", "S2"), ("H", "V", "C")),
        )
        yield from super().layout()


class Normals(Features):
    """Unit surface normals."""

    channels: tuple[str, ...] = ("nx", "ny", "nz")
    resolution: tuple[float, ...] = (0.01, 0.01, 0.01)

    def layout(self) -> Laws:
        yield "channels are nx, ny, nz", self.channels == ("nx", "ny", "nz")
        yield from super().layout()

    def laws(self) -> Laws:
        yield from super().laws()
        lengths = np.linalg.norm(self.data[:, self.valid], axis=0)
        yield "normals have length 1", np.allclose(lengths, 1, atol=1e-3)

    def with_data(self, data: Floats) -> Self:
        lengths = np.sqrt(np.square(data, where=self.valid, out=np.zeros_like(data)).sum(axis=0))
        return self.replace(
            data=np.divide(data, lengths, where=lengths > 1e-6, out=self.data.copy())
        )


F = TypeVar("F", bound=Features)
"""For a stage that gives the kind of features that it is given."""
