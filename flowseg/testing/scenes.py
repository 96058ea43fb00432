"""What the inputs of one call have in common."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from flowseg.base.arrays import Doubles, Mask
from flowseg.values import Features, Lab, Munsell, Normals


@dataclass(frozen=True)
class Scene:
    """A size, a mask, a feature space, and a few flat patches with noise on them."""

    shape: tuple[int, int]
    masked_share: float
    kind: type[Features]
    channels: tuple[str, ...]
    resolution: tuple[float, ...]
    patches: int
    noise: float
    seed: int

    def random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])

    @property
    def mask(self) -> Mask | None:
        return self.random(0).random(self.shape) >= self.masked_share if self.masked_share else None

    @property
    def patch_ids(self) -> NDArray[Any]:
        """Each pixel's patch, from 0."""
        centres = self.random(1).random((self.patches, 2)) * self.shape
        offsets = np.moveaxis(np.indices(self.shape), 0, -1)[:, :, None] - centres
        return np.asarray(np.square(offsets).sum(axis=3).argmin(axis=2))

    def field(self, channels: int) -> Doubles:
        """Rows × columns × channels of 0..1. One scene in four is grey."""
        random = self.random(2)
        drawn = 1 if self.seed % 4 == 3 else channels
        flat = random.random((self.patches, drawn))[self.patch_ids]
        noisy = np.clip(flat + random.normal(0, self.noise, flat.shape), 0, 1)
        return np.asarray(np.broadcast_to(noisy, (*self.shape, channels)))


def _space(kind: type[Features]) -> st.SearchStrategy[tuple[Any, ...]]:
    fields = kind.__dataclass_fields__
    if isinstance(fields["channels"].default, tuple):
        return st.just((kind, fields["channels"].default, fields["resolution"].default))
    sizes = st.tuples(st.integers(1, 5), st.sampled_from([1.0, 0.1, 4.0]))
    return sizes.map(lambda size: (kind, tuple("uvwst"[: size[0]]), (size[1],) * size[0]))


@st.composite
def scenes(draw: st.DrawFn, kind: type[Features] = Features) -> Scene:
    """Small scenes, among them 1×1, one row, one flat colour, greys and everything masked."""
    kinds = [Lab, Features, Munsell, Normals] if kind is Features else [kind]
    sides = st.sampled_from([12, 24, 7, 1, 2, 3, 17])
    space, channels, resolution = draw(st.sampled_from(kinds).flatmap(_space))
    return Scene(
        (draw(sides), draw(sides)),
        draw(st.sampled_from([0, 0.3, 0, 0.3, 0.9, 1])),
        space,
        channels,
        resolution,
        patches=draw(st.sampled_from([3, 1, 2, 6])),
        noise=draw(st.sampled_from([0.02, 0, 0.003, 0.3])),
        seed=draw(st.integers(0, 2**16)),
    )
