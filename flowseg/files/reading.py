"""Files as values."""

import io
import os
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageOps
import scipy
from numpy.typing import NDArray

from flowseg.arrays import Mask
from flowseg.errors import InputError
from flowseg.files.colours import as_image
from flowseg.files.file import File
from flowseg.files.formats import from_pillow
from flowseg.values import Depth, Image, Labels, Truth

Source = File | str | os.PathLike[str]


def as_file(source: Source) -> File:
    return source if isinstance(source, File) else File(source)


def read_image(source: Source) -> Image:
    """A picture as it looks: upright, in its profile's colours, and masked where transparent."""
    file = as_file(source)
    with file.blamed():
        return as_image(file.decode())


def image_from_pillow(picture: PIL.Image.Image) -> Image:
    upright = PIL.ImageOps.exif_transpose(picture)
    if upright.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I", "I;16", "I;16B", "F"):
        upright = upright.convert("RGBA")
    return as_image(from_pillow(upright))


def read_depth(source: Source) -> Depth:
    """One channel of depth at its full precision, or three of x, y and z in floats."""
    file = as_file(source)
    raw = file.decode()
    with file.blamed():
        if raw.palette is not None:
            raise InputError("a palette picture holds colours, not depth.")
        depth = Depth.from_array(raw.samples)
    return depth if raw.alpha is None else depth.masked(raw.alpha > 0)


def read_labels(source: Source) -> Labels:
    """Grey values or palette indices as ids. In an RGB picture each colour is one, black 0."""
    file = as_file(source)
    raw = file.decode()
    mask = None if raw.alpha is None or raw.alpha.all() else raw.alpha > 0
    with file.blamed():
        if file.read().startswith(b"\xff\xd8"):
            raise InputError("JPEG does not keep labels exactly. Save them as PNG.")
        return labels_from_array(raw.samples, mask)


def read_truth(source: Source) -> Truth:
    """A Berkeley .mat file, or a label picture in which transparent pixels are ignored."""
    file = as_file(source)
    if not file.read().startswith(b"MATLAB"):
        return Truth.from_labels(read_labels(file))
    try:
        stream: Any = io.BytesIO(file.read())
        people = scipy.io.loadmat(stream)["groundTruth"].ravel()
        return Truth(np.stack([person["Segmentation"][0, 0] for person in people]))
    except Exception as error:
        raise InputError(f"{file}: it holds no Berkeley groundTruth ({error!r}).") from None


def truth_from_array(array: NDArray[Any]) -> Truth:
    return Truth.from_labels(labels_from_array(array))


def labels_from_array(array: NDArray[Any], mask: Mask | None = None) -> Labels:
    if array.ndim == 3 and (array == array[..., :1]).all():
        array = array[..., 0]
    elif array.ndim == 3:
        colours, ids = np.unique(array.reshape(-1, array.shape[2]), axis=0, return_inverse=True)
        array = ids.reshape(array.shape[:2]) + int(colours[0].any())
    labels = Labels(array if mask is None else array * mask, mask)
    labels.check()
    return labels


def read_mask(source: Source) -> Mask:
    """True where a picture is opaque if it has transparency, else where it is not black."""
    file = as_file(source)
    raw = file.decode()
    if raw.alpha is not None and not raw.alpha.all():
        return np.asarray(raw.alpha > 0)
    samples = raw.samples
    if raw.palette is not None:
        samples = raw.palette[samples[..., 0].astype(np.intp)]
    return mask_from_array(samples)


def mask_from_array(array: NDArray[Any]) -> Mask:
    if array.ndim not in (2, 3) or array.dtype.kind not in "biuf":
        raise InputError(f"An array of {array.dtype}{list(array.shape)} is no mask.")
    level = array.max(axis=2) if array.ndim == 3 else array
    # Soft edges and JPEG's ringing run up to white. A map of objects' ids stays far below it.
    white = {"u": float(2 ** (8 * level.itemsize) - 1), "f": 1.0}.get(level.dtype.kind, 255.0)
    is_soft = 0.9 * white <= level.max() <= white and len(np.unique(level)) > 8
    return np.asarray(level > (white / 2 if is_soft else 0))
