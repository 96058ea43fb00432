"""The ways in which a file declares its colour space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from flowseg.base import srgb
from flowseg.base.arrays import Doubles
from flowseg.errors import InputError

Curve = Callable[[Doubles], Doubles]
"""From levels of 0..1 to linear light: one column for all channels, or one for each."""


@dataclass(frozen=True)
class Encoding:
    """An ICC profile, or else a curve and primaries. What is None is sRGB's."""

    profile: bytes | None = None
    curve: Curve | None = None
    chromaticities: tuple[float, ...] | None = None
    """x and y of white, red, green and blue."""


def _power(exponent: float) -> Curve:
    return lambda levels: levels**exponent


def _video(offset: float, slope: float, knee: float) -> Curve:
    def linear(levels: Doubles) -> Doubles:
        curved = ((levels + offset) / (1 + offset)) ** (1 / 0.45)
        return np.where(levels < slope * knee, levels / slope, curved)

    return linear


D65, _C = (0.3127, 0.329), (0.31, 0.316)
_P3 = 0.68, 0.32, 0.265, 0.69, 0.15, 0.06
_ADOBE_RGB = Encoding(None, _power(563 / 256), (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06))

# By the code points of ITU-T H.273. 0 is reserved and 2 is unspecified.
_PRIMARIES: dict[int, tuple[float, ...] | None] = {
    **dict.fromkeys((0, 1, 2)),
    4: (*_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),  # BT.470 M
    5: (*D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),  # BT.601, 625 lines
    **dict.fromkeys((6, 7), (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),  # BT.601, 525 lines
    8: (*_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),  # film
    9: (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, *_P3),  # DCI-P3
    12: (*D65, *_P3),  # Display P3
    22: (*D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),  # EBU 3213
}
_CURVES: dict[int, Curve | None] = {
    **dict.fromkeys((0, 2, 13)),
    **dict.fromkeys((1, 6, 11, 12, 14, 15), _video(0.099, 4.5, 0.018)),  # BT.709 and its kin
    4: _power(2.2),
    5: _power(2.8),
    7: _video(0.1115, 4, 0.0228),  # SMPTE 240
    8: _power(1),
}
_PQ, _HLG = 16, 18


def refuse_hdr(transfer: int) -> None:
    if transfer in (_PQ, _HLG):
        raise InputError("it is an HDR picture (PQ or HLG), with no fixed white. Export it as SDR.")


def of_code_points(primaries: int, transfer: int, is_full_range: bool = True) -> Encoding:
    refuse_hdr(transfer)
    if primaries not in _PRIMARIES or transfer not in _CURVES:
        raise InputError(
            f"its colour space (H.273 primaries {primaries}, transfer {transfer}) is not "
            "supported. Export it as sRGB."
        )
    curve = _CURVES[transfer]

    def widened(levels: Doubles) -> Doubles:
        return (curve or srgb.decode)(np.clip((255 * levels - 16) / 219, 0, 1))

    return Encoding(None, curve if is_full_range else widened, _PRIMARIES[primaries])


def of_profile(profile: bytes | None) -> Encoding:
    """A profile may carry code points too, which is how it says that it is HDR."""
    if profile:
        count = int.from_bytes(profile[128:132])
        for entry in range(132, min(132 + 12 * count, len(profile)), 12):
            if profile[entry : entry + 4] == b"cicp":
                start = int.from_bytes(profile[entry + 4 : entry + 8])
                refuse_hdr(int.from_bytes(profile[start + 9 : start + 10]))
    return Encoding(profile or None)


def of_primaries(chromaticities: Sequence[float] = (), gamma: float | None = None) -> Encoding:
    """Writers of sRGB put its primaries and 2.2 here, and some leave zeros."""
    is_given = len(chromaticities) == 8 and min(chromaticities[1::2]) > 0
    is_srgb = not is_given or np.allclose(chromaticities, srgb.CHROMATICITIES, atol=0.002)
    curve = _power(gamma) if gamma and abs(1 / gamma - 1 / 2.2) > 0.01 else None
    return Encoding(None, curve, None if is_srgb else tuple(chromaticities))


def of_exif(
    colour_space: object, interoperability: object, xy: Sequence[float], gamma: float | None
) -> Encoding:
    """Cameras mark Adobe RGB as "uncalibrated" with the index R03, or as colour space 2."""
    if colour_space == 1:
        return Encoding()
    if colour_space == 2 or str(interoperability).startswith("R03"):
        return _ADOBE_RGB
    found = of_primaries(xy, gamma)
    is_adobe = found.chromaticities and np.allclose(xy, _ADOBE_RGB.chromaticities or (), atol=0.002)
    return _ADOBE_RGB if is_adobe and found.curve is None else found
