"""TIFF, at any depth and in any of its usual colour models."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Mask
from flowseg.errors import InputError
from flowseg.files.formats import tiff_tags
from flowseg.files.raw import CAMERA_RAW, Header, PageChooser, Raw
from flowseg.values import codes

_SPACES: dict[str, tuple[Any, int]] = {
    "MINISWHITE": ("gray", 1),
    "MINISBLACK": ("gray", 1),
    "MASK": ("gray", 1),
    "PALETTE": ("palette", 1),
    "RGB": ("rgb", 3),
    "YCBCR": ("rgb", 3),
    "SEPARATED": ("cmyk", 4),
    "CIELAB": ("lab", 3),
}
_PREMULTIPLIED, _STRAIGHT = 1, 2
_JPEG = ("JPEG", "OJPEG")


def directories_of(file: BinaryIO) -> tuple[Any, list[Any], list[Any]]:
    """The file, opened; all its directories; and those that are no thumbnails or masks."""
    from tifffile import TiffFile

    logging.getLogger("tifffile").addFilter(_is_not_about_nodata)
    tiff = TiffFile(file)
    every: list[Any] = [part for page in tiff.pages for part in (page, *(page.pages or ()))]
    if not every:
        raise ValueError("it has no pages")
    if any(map(tiff_tags.is_camera_raw, every)):
        raise InputError(CAMERA_RAW)
    pages = [page for page in every if not (page.is_reduced or _is_mask(page))] or every[:1]
    return tiff, every, pages


def open_tiff(file: BinaryIO, choose: PageChooser) -> Header:
    tiff, every, pages = directories_of(file)
    if len(pages) == 1:
        page, plane = pages[0], choose(pages[0].imagedepth * _planes_behind(tiff, pages[0]))
    else:
        planes = [(page, plane) for page in pages for plane in range(page.imagedepth)]
        page, plane = planes[choose(len(planes))]
    pixels = page.imagelength * page.imagewidth * page.imagedepth
    return Header(pixels, lambda: _decode(page, plane, every))


def _is_not_about_nodata(record: logging.LogRecord) -> bool:
    """tifffile complains of values that are read here from the tag's text."""
    return "GDAL_NODATA" not in record.getMessage()


def _is_mask(page: Any) -> bool:
    return bool(page.is_mask or tiff_tags.colour_model(page) == "MASK")


def _planes_behind(tiff: Any, page: Any) -> int:
    """ImageJ, MetaMorph and tifffile may store a whole stack behind one directory."""
    if page.is_imagej:
        return int((tiff.imagej_metadata or {}).get("images", 1))
    if page.is_stk:
        return int((tiff.stk_metadata or {}).get("NumberPlanes", 1))
    if page.is_shaped and (shaped := tiff.shaped_metadata[0]).get("truncated"):
        return max(math.prod(shaped["shape"]) // int(page.size), 1)
    return 1


def _mask_of(page: Any, every: list[Any]) -> Any:
    """A mask directory follows its picture, before the next one."""
    following = every[next(index for index, each in enumerate(every) if each is page) + 1 :]
    for other in following:
        if not other.is_reduced:
            return other if _is_mask(other) else None
    return None


def _stored(page: Any, plane: int = 0) -> NDArray[Any]:
    """Rows × columns × samples."""
    file = page.parent.filehandle
    if max(map(sum, zip(page.dataoffsets, page.databytecounts)), default=0) > file.size:
        raise ValueError("its pixels run past the end of the file")
    if plane < page.imagedepth:
        stored = page.asarray().reshape(page.shaped)[:, plane]
    elif page.is_final:
        file.seek(page.dataoffsets[0] + plane * page.nbytes)
        dtype = page.parent.byteorder + page.dtype.char
        stored = file.read_array(dtype, page.size).reshape(page.shaped)[:, 0]
    else:
        raise InputError("its stack is compressed behind one directory. Save it uncompressed.")
    return np.reshape(np.moveaxis(stored, 0, -1), (page.imagelength, page.imagewidth, -1))


def _decode(page: Any, plane: int, every: list[Any]) -> Raw:
    model, compression = tiff_tags.colour_model(page), getattr(page.compression, "name", "")
    has_other_inks = model == "SEPARATED" and page.tags.valueof("InkSet", 1) != 1
    if model not in _SPACES or has_other_inks or (model == "YCBCR" and compression not in _JPEG):
        raise InputError(f"its layout ({model}, {page.axes}) is not supported. Export it as RGB.")
    space, colours = _SPACES[model]
    stored, kinds = _stored(page, plane), page.extrasamples
    if order := tiff_tags.band_order(page):
        stored, space, colours = stored[..., order], "rgb", 3
        of_bands = [0] * (len(order) - len(kinds)) + list(kinds)
        kinds = [of_bands[band] for band in order[3:]]
    if stored.dtype.kind not in "biuf":
        raise InputError(f"it holds {stored.dtype} numbers, not a picture.")
    bits = page.bitspersample
    is_packed = stored.dtype.kind == "u" and isinstance(bits, int) and bits < 8 * stored.itemsize
    samples = stored[..., :colours]
    raw = Raw(
        samples,
        space,
        present=tiff_tags.not_nodata(page, samples),
        white=2**bits - 1 if is_packed else None,
        significant_bits=tiff_tags.significant_bits(page),
        is_inverted=model == "MINISWHITE",
        is_lossy=compression in _JPEG or (compression == "WEBP" and _is_lossy_webp(page)),
        palette=_palette(page.colormap) if space == "palette" else None,
        orientation=int(page.tags.valueof("Orientation", 1)),
        encoding=tiff_tags.encoding(page),
    )
    for present in marked_present(page, every):
        raw = raw.within(present)
    return _with_extra_samples(raw, stored[..., colours:], kinds)


def marked_present(page: Any, every: list[Any]) -> Iterator[Mask]:
    """The pixels that a mask directory keeps, and those that LERC's mask keeps."""
    if (mask := _mask_of(page, every)) is not None:
        yield _stretched(_stored(mask)[..., 0] > 0, (page.imagelength, page.imagewidth))
    if getattr(page.compression, "name", "") == "LERC" and page.dtype.kind == "f":
        yield _valid_in_lerc(page)


def _segments(page: Any) -> Iterator[tuple[bytes, int]]:
    return page.parent.filehandle.read_segments(page.dataoffsets, page.databytecounts)  # type: ignore[no-any-return]


def _is_lossy_webp(page: Any) -> bool:
    return any(content and content[12:16] != b"VP8L" for content, _ in _segments(page))


def _valid_in_lerc(page: Any) -> Mask:
    """LERC keeps NaN as a mask of its own, which tifffile drops."""
    from imagecodecs import lerc_decode

    valid = np.ones((page.imagelength, page.imagewidth), np.bool_)
    for content, index in _segments(page):
        _, (_, _, top, left, _), (_, rows, columns, _) = page.decode(None, index)
        masks = (
            lerc_decode(content, masks=True)[1] if content else np.zeros((rows, columns), np.bool_)
        )
        if masks is not None:
            part = valid[top : top + rows, left : left + columns]
            bands = masks.reshape(-1, *masks.shape[-2:])
            part &= bands[:, : len(part), : part.shape[1]].all(axis=0)
    return valid


def _with_extra_samples(raw: Raw, extra: NDArray[Any], kinds: Sequence[int]) -> Raw:
    """One may be alpha, whether or not the file says so. Any other is a band, or padding."""
    kinds = (*kinds, *[0] * extra.shape[2])[: extra.shape[2]]
    telling = [index for index, kind in enumerate(kinds) if kind or extra[..., index].any()]
    if not telling:
        return raw
    kind, alpha = kinds[telling[0]], extra[..., telling[0]]
    if kind in (_PREMULTIPLIED, _STRAIGHT):  # GDAL and tifffile call any fourth band alpha
        is_alpha = codes.is_like_alpha(alpha, raw.white) or not codes.is_textured(alpha, raw.white)
    else:
        is_alpha = raw.space != "gray" and codes.is_like_alpha(alpha, raw.white)
    if len(telling) > 1 or not is_alpha or (raw.space == "gray" and len(kinds) > 1):
        bands = raw.samples.shape[2] + extra.shape[2]
        raise InputError(
            f"it has {bands} channels that are not known to be colours and alpha. "
            "Use the pipeline bands, or export one of them, or three as RGB (in GDAL, with "
            "PHOTOMETRIC=RGB)."
        )
    raw = replace(raw, alpha=alpha)
    return raw.straightened() if kind == _PREMULTIPLIED else raw


def _stretched(mask: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """The specification lets a mask have another resolution than its picture."""
    if mask.shape == shape:
        return mask
    rows, columns = (np.arange(new) * old // new for old, new in zip(mask.shape, shape))
    return np.asarray(mask[rows[:, None], columns])


def _palette(colour_map: Any) -> Any:
    """Writers widen 8-bit colours by 256, by 257 or not at all."""
    return (colour_map.T >> (8 if colour_map.max() > 255 else 0)).astype(np.uint8)
