"""From a file's samples to the colours that they stand for."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg import srgb
from flowseg.arrays import Floats
from flowseg.errors import InputError
from flowseg.files.raw import Raw
from flowseg.values import Image

_RELATIVE_COLORIMETRIC = 1


def as_image(raw: Raw) -> Image:
    mask = None if raw.alpha is None or raw.alpha.all() else raw.alpha > 0
    samples, space = raw.samples, str(raw.space)
    if raw.palette is not None:
        samples, space = raw.palette[samples[..., 0].astype(np.intp)], "rgb"
    elif raw.white not in (None, 255, 65535) or (raw.white == 255 and samples.itemsize > 1):
        samples = np.rint(samples * np.float32(65535 / (raw.white or 1))).astype(np.uint16)
    if space == "lab":
        return Image(_from_lab(samples), mask, linear=True)
    # A profile for another kind of picture is ignored, as viewers ignore it.
    fits = raw.profile and raw.profile[16:20].strip().lower() == space.encode()
    if space == "cmyk":
        if raw.profile and fits:
            return Image(_transform(samples, raw.profile, space), mask, linear=True)
        paper = 1 - samples / np.float32(np.iinfo(samples.dtype).max)
        samples = paper[..., :3] * paper[..., 3:]
    codes = Image.from_array(samples).pixels
    if raw.profile and fits:
        if _is_srgb(raw.profile, space):
            return Image(codes, mask)
        linear = _transform(codes[..., 0] if space == "gray" else codes, raw.profile, space)
        return Image(linear, mask, linear=True)
    if raw.gamma is None and raw.chromaticities is None:
        return Image(codes, mask)
    levels = np.linspace(0, 1, np.iinfo(codes.dtype).max + 1)
    linear = (levels**raw.gamma if raw.gamma else srgb.decode(levels)).astype(np.float32)[codes]
    if raw.chromaticities:
        linear = _transform(linear, _linear_profile(raw.chromaticities), "rgb")
    return Image(linear, mask, linear=True)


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
