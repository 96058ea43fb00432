"""What stored numbers mean: which of them is white, and which pixels alpha shows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Mask
from flowseg.errors import USE_BANDS, InputError

_TWELVE_BITS = 4096
_GIVE_BITS = "Give its depth with --bits N (bits=N in Python)"


def as_codes(samples: NDArray[Any], white: int | None, shown: Mask | None) -> NDArray[Any]:
    """Samples as uint8 or uint16 at full scale. `white` is that of integers, if it is known."""
    if samples.dtype.kind == "b":
        return np.asarray(samples * np.uint8(255))
    if samples.dtype == np.uint8 and (white or 255) >= 255:
        return samples
    if shown is not None:
        samples = np.where(shown[..., None], samples, samples.dtype.type(0))
    if samples.dtype.kind == "f":
        return _from_floats(samples)
    low, high = int(samples.min()), int(samples.max())
    if samples.dtype.kind == "u" and samples.itemsize == 2:
        if white is None and 0 < high < _TWELVE_BITS:
            raise InputError(
                f"it has 16 bits, but its values end at {high}, and it does not say which is "
                f"white. {_GIVE_BITS}: 12 for most instruments, or 16 if it really is that dark."
            )
        white = min(white or 65535, 65535)
    if white is None or low < 0:
        raise InputError(
            f"{samples.dtype} values from {low} to {high} do not tell which value is white. "
            + (f"{_GIVE_BITS}." if low >= 0 else "Convert it to uint8, uint16 or floats of 0..1.")
        )
    if high > white:
        raise InputError(f"its values reach {high}, but white is {white}. Check --bits.")
    if white in (255, 65535):
        return samples.astype(np.min_scalar_type(white), copy=False)
    if 255 % white == 0:
        return np.asarray(samples * (255 // white), np.uint8)
    return np.asarray(np.rint(samples * np.float32(65535 / white)), np.uint16)


def _from_floats(samples: NDArray[Any]) -> NDArray[np.uint16]:
    low, high = samples.min(), samples.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        raise InputError("The picture holds NaN or infinity. Mask those pixels, or replace them.")
    if low < -1e-3 or high > 1 + 1e-3:
        raise InputError(
            f"{samples.dtype} values from {low:.4g} to {high:.4g} do not tell which value is "
            "white. Give uint8 (0..255), uint16 (0..65535) or floats of 0..1."
        )
    return np.asarray(np.rint(np.clip(samples, 0, 1) * np.float32(65535)), np.uint16)


def full_scale(plane: NDArray[Any], white: int | None = None) -> float | None:
    """The least usual value for "all" that alpha or a mask stays within, whatever its dtype."""
    usual = [1, 255, *([white] if white else [])]
    if plane.dtype.kind == "u" and plane.itemsize == 2:
        usual.append(65535)
    overshoot = 1.6 if plane.dtype.kind == "f" else 1  # from resampling
    highest = float(plane.max())
    return next((full for full in sorted(usual) if highest <= full * overshoot), None)


def opaque(alpha: NDArray[Any], white: int | None = None) -> Mask:
    """Soft edges are cut at half."""
    return np.asarray(alpha > (full_scale(alpha, white) or alpha.max()) / 2)


def is_like_alpha(channel: NDArray[Any], white: int | None = None) -> bool:
    """Whether a channel that nothing names is alpha: much of what it shows is wholly opaque."""
    if not channel.any():
        return True
    if (full := full_scale(channel, white)) is None or channel.min() < -0.25 * full:
        return False
    solid, visible = (np.count_nonzero(channel > share * full) for share in (0.98, 0.05))
    return bool(solid > visible / 5)


def is_textured(channel: NDArray[Any], white: int | None = None) -> bool:
    """Whether a channel has the grain of a photograph, which no fade or veil has."""
    bends = np.abs(np.diff(channel[:: max(len(channel) // 64, 1)].astype(np.float32), 2))
    return bends.size > 64 and bool(np.median(bends) > (full_scale(channel, white) or 0) / 300)


def split_channels(array: NDArray[Any], white: int | None = None) -> tuple[NDArray[Any], Any]:
    """The colours and any alpha of a bare array of 1 to 4 channels."""
    if array.shape[2] in (1, 3):
        return array, None
    if not is_like_alpha(array[..., -1], white):
        raise InputError(
            f"the last of its {array.shape[2]} channels is not like alpha, and nothing says what "
            "it is. Leave it out, or if it is alpha, give a PNG or a Pillow image. " + USE_BANDS
        )
    return array[..., :-1], array[..., -1]
