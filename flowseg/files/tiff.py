"""TIFF, at any depth and in any of its usual colour models."""

from typing import Any, BinaryIO

import numpy as np

from flowseg.errors import InputError
from flowseg.files.raw import Header, PageChooser, Raw

_SPACES: dict[str, tuple[Any, int]] = {
    "MINISWHITE": ("gray", 1),
    "MINISBLACK": ("gray", 1),
    "PALETTE": ("palette", 1),
    "RGB": ("rgb", 3),
    "YCBCR": ("rgb", 3),
    "SEPARATED": ("cmyk", 4),
    "CIELAB": ("lab", 3),
}
_PREMULTIPLIED, _STRAIGHT = 1, 2


def open_tiff(file: BinaryIO, choose: PageChooser) -> Header:
    from tifffile import TiffFile

    tiff = TiffFile(file)
    every: list[Any] = list(tiff.pages)
    pages = [page for page in every if not (page.is_reduced or page.is_mask)] or every[:1]
    if not pages:
        raise ValueError("it has no pages")
    page = pages[choose(len(pages))]
    return Header(page.imagelength * page.imagewidth * page.imagedepth, lambda: _decode(page))


def _decode(page: Any) -> Raw:
    model = page.photometric.name if "PhotometricInterpretation" in page.tags else "MINISBLACK"
    is_plain_ycbcr = model == "YCBCR" and page.compression.name not in ("JPEG", "OJPEG")
    if model not in _SPACES or is_plain_ycbcr or page.imagedepth > 1:
        raise InputError(f"its layout ({model}, {page.axes}) is not supported. Export it as RGB.")
    ends = map(sum, zip(page.dataoffsets, page.databytecounts))
    if max(ends, default=0) > page.parent.filehandle.size:
        raise ValueError("its pixels run past the end of the file")
    space, colours = _SPACES[model]
    stored = np.moveaxis(page.asarray().reshape(page.shaped)[:, 0], 0, -1)
    stored = stored.reshape(page.imagelength, page.imagewidth, -1)
    samples, alpha = stored[..., :colours], None
    kinds = dict(zip(page.extrasamples, range(colours, stored.shape[2])))
    if channel := kinds.get(_PREMULTIPLIED) or kinds.get(_STRAIGHT):
        alpha = stored[..., channel]
    elif space == "gray" and stored.shape[2] > 1:
        raise InputError(f"it has {stored.shape[2]} channels that are not colours. Export RGB.")
    is_whole = stored.dtype.kind == "u" and stored.dtype.itemsize <= 2
    white = 2**page.bitspersample - 1 if is_whole else 1
    if alpha is not None and _PREMULTIPLIED in kinds:
        straight = np.minimum(samples * (white / np.maximum(alpha, 1e-9))[..., None], white)
        samples = (straight + 0.5 * is_whole).astype(stored.dtype)
    if model == "MINISWHITE":
        samples = ~samples if samples.dtype.kind == "b" else white - samples
    return Raw(
        samples,
        space,
        alpha,
        white=white if is_whole else None,
        palette=_palette(page.colormap) if space == "palette" else None,
        orientation=int(page.tags.valueof("Orientation", 1)),
        profile=page.iccprofile,
    )


def _palette(colour_map: Any) -> Any:
    """Writers widen 8-bit colours by 256, by 257 or not at all."""
    return (colour_map.T >> (8 if colour_map.max() > 255 else 0)).astype(np.uint8)
