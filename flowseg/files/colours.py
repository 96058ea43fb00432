"""From a file's samples to the colours that they stand for."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base import srgb
from flowseg.base.arrays import Floats
from flowseg.errors import InputError
from flowseg.files.raw import Raw
from flowseg.values import Image, codes

_RELATIVE_COLORIMETRIC = 1


def as_image(raw: Raw, bits: int | None = None) -> Image:
    """`bits` is the depth of its integers, if the user has stated it."""
    white = _white(raw, bits)
    raw = replace(raw, white=white).named()
    mask = raw.shown()
    if raw.space == "lab":
        return Image(_from_lab(raw.samples), mask, linear=True)
    space = "rgb" if raw.space == "palette" else raw.space
    if raw.palette is not None:
        samples = raw.drawn()
    else:
        samples = codes.as_codes(raw.samples, white, mask)
        samples = ~samples if raw.is_inverted else samples
    profile, curve, primaries = (
        raw.encoding.profile,
        raw.encoding.curve,
        raw.encoding.chromaticities,
    )
    # A profile for another kind of picture is ignored, as viewers ignore it.
    if profile and profile[16:20].strip().lower() == space.encode():
        if space == "cmyk" or not _is_srgb(profile, space):
            inks = samples[..., 0] if space == "gray" else samples
            return Image(_transform(inks, profile, space), mask, linear=True)
    elif space == "cmyk":
        paper = 1 - samples / np.float32(np.iinfo(samples.dtype).max)
        samples = codes.as_codes(paper[..., :3] * paper[..., 3:], None, None)
    samples = np.broadcast_to(samples, (*samples.shape[:2], 3))
    if curve is None and primaries is None:
        return Image(samples, mask)
    table = (curve or srgb.decode)(np.linspace(0, 1, np.iinfo(samples.dtype).max + 1))
    table = table.astype(np.float32)
    linear = table[samples] if table.ndim == 1 else table[samples, np.arange(3)]
    if primaries:
        linear = _transform(linear, _linear_profile(primaries), "rgb")
    return Image(linear, mask, linear=True)


def _white(raw: Raw, bits: int | None) -> int | None:
    """By the user's word, else by the file's. No word can add to the bits that are stored."""
    if bits:
        return min(2**bits - 1, raw.white or 2**bits)
    if raw.white is None and raw.space == "cmyk" and raw.samples.dtype == np.uint16:
        return 65535  # little ink is an ordinary picture
    if raw.white is None and raw.samples.itemsize > 1 and 8 <= (raw.significant_bits or 0) < 16:
        white: int = 2 ** (raw.significant_bits or 0) - 1
        shown = raw.shown(white)
        is_unscaled = (raw.samples if shown is None else raw.samples[shown]).max(initial=0) <= white
        return white if is_unscaled else None
    return raw.white


def _linear_profile(xy: tuple[float, ...]) -> bytes:
    from imagecodecs import cms_profile

    white, *primaries = [(xy[index], xy[index + 1], 1.0) for index in range(0, 8, 2)]
    flat = [number for primary in primaries for number in primary]
    return cms_profile("rgb", whitepoint=white, primaries=flat, gamma=1.0)


def _transform(samples: NDArray[Any], profile: bytes, space: str) -> Floats:
    """To linear sRGB in floats, where colours outside its gamut are not clipped."""
    from imagecodecs import CmsError, cms_transform

    try:
        linear = cms_transform(
            np.ascontiguousarray(samples),
            profile,
            _linear_profile(srgb.CHROMATICITIES),
            colorspace=space,
            outcolorspace="rgb",
            outdtype="f4",
            intent=_RELATIVE_COLORIMETRIC,
        )
    except CmsError:
        raise InputError("its colour profile is damaged. Export the picture again.") from None
    return np.asarray(linear).reshape(*samples.shape[:2], 3)


@lru_cache(maxsize=8)
def _is_srgb(profile: bytes, space: str) -> bool:
    """Whether it is one of the many copies of sRGB, so that tagging a file changes no result."""
    levels = np.arange(0, 256, 17, dtype=np.uint8)
    probe = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(16, -1, 3)
    expected = np.stack([probe[..., 0]] * 3, axis=-1) if space == "gray" else probe
    found = _transform(probe[..., 0] if space == "gray" else probe, profile, space)
    wanted = srgb.decode(expected / 255)
    return bool((np.abs(found - wanted) <= 3e-4 + 0.005 * wanted.max(axis=2, keepdims=True)).all())


def _from_lab(samples: NDArray[Any]) -> Floats:
    """TIFF's CIELAB is under D50, with a* and b* signed."""
    lab = samples.astype(np.float32)
    if samples.dtype.kind == "u":
        lab[..., 0] *= 100 / np.iinfo(samples.dtype).max
        lab[..., 1:] = samples[..., 1:].view(f"i{samples.itemsize}") / 256 ** (samples.itemsize - 1)
    bradford = np.array(
        [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
    )
    d50, d65 = bradford * (0.9642, 1, 0.8249), bradford * (0.95047, 1, 1.08883)
    adapt = np.linalg.solve(d65 / d65.sum(axis=1)[:, None], d50 / d50.sum(axis=1)[:, None])
    in_rgb = np.linalg.solve(srgb.TO_XYZ, adapt @ srgb.TO_XYZ)
    return np.asarray(srgb.linear_from_lab(lab) @ in_rgb.T.astype(np.float32))
