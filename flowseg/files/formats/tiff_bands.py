"""A TIFF's bands: the samples of its pixels, the channels of a microscope's stack, or its pages."""

import math
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Mask
from flowseg.errors import InputError
from flowseg.files.cubes import NAMES_IN, Cube, CubeHeader, where_bands_are
from flowseg.files.formats import tiff_tags
from flowseg.files.formats.tiff import directories_of, marked_present
from flowseg.files.raw import PageChooser, upright
from flowseg.values import codes

_UNNAMED = "QI"
"""tifffile's letters for an axis of which nothing is declared."""


def open_tiff_bands(file: BinaryIO, choose: PageChooser, told: str | None) -> CubeHeader | None:
    """None for a palette picture, whose samples are no measurements."""
    tiff, every, pages = directories_of(file)
    if tiff_tags.colour_model(pages[0]) == "PALETTE" and tiff.series[0].ndim == 2:
        return None
    offsets = {page.offset for page in pages}
    stacks = [each for each in tiff.series if each.keyframe.offset in offsets] or tiff.series[:1]
    shapes = {(page.imagelength, page.imagewidth, page.size) for page in pages}
    (rows, columns, size), *others = shapes
    are_planes = not others and size == rows * columns
    if len(stacks) > 1 and are_planes and (told == "first" or not tiff.is_ome):
        choose(1)  # they were written one at a time

        def decode_pages() -> Cube:
            bands = np.stack([page.asarray().reshape(rows, columns) for page in pages])
            return _cube(bands, _page_names(pages), pages[0], every)

        return CubeHeader(len(pages) * size, decode_pages)
    arranged = [(stack, _axes(stack, told)) for stack in stacks]
    planes = [(*each, index) for each in arranged for index in range(_planes(*each))]
    try:
        stack, axes, plane = planes[choose(len(planes))]
    except InputError as error:
        may_be_bands = are_planes and len(planes) > 1 and "C" not in arranged[0][1]
        advice = " If they are bands, give --band-axis first." if may_be_bands else ""
        raise InputError(f"{error}{advice}") from None

    def decode() -> Cube:
        order = sorted(range(len(axes)), key=lambda place: "CSYX".find(axes[place]))
        stored = stack.asarray().reshape(stack.shape).transpose(order)
        bands = stored.reshape(_planes(stack, axes), -1, *stored.shape[-2:])[plane]
        page = next((each for each in every if each.offset == stack.keyframe.offset), pages[0])
        names = _stack_names(tiff, stack, plane, len(bands))
        names = names or (_page_names(pages) if len(pages) == len(bands) else {})
        return _cube(bands, names, page, every)

    return CubeHeader(stack.size, decode)


def _axes(stack: Any, told: str | None) -> str:
    """Its axes' letters, with C for bands that are not declared. What is declared stands."""
    axes = str(stack.axes)
    if axes[1:] == "YX" and axes[0] in _UNNAMED:
        return "CYX" if where_bands_are(stack.shape, told, usual="first") == "first" else "YXC"
    return "CYX" if axes in ("ZYX", "TYX") and told == "first" else axes


def _planes(stack: Any, axes: str) -> int:
    """Depths, times and so on."""
    return math.prod(size for size, axis in zip(stack.shape, axes) if axis not in "CSYX")


def _cube(bands: NDArray[Any], names: dict[int, str], page: Any, every: list[Any]) -> Cube:
    if not names and tiff_tags.colour_model(page) in ("RGB", "YCBCR") and len(bands) <= 4:
        names = dict(enumerate(NAMES_IN["rgb"]))
    names = names | tiff_tags.band_descriptions(page)
    masks = [*marked_present(page, every)]
    has_alpha = page.samplesperpixel == len(bands) and any(page.extrasamples[-1:])
    if has_alpha and not codes.is_textured(bands[-1]) and codes.is_like_alpha(bands[-1]):
        bands, masks = bands[:-1], [*masks, codes.opaque(bands[-1])]
    missing = tiff_tags.nodata_in(page, np.moveaxis(bands, 0, 2))
    if missing is not None:
        missing = np.moveaxis(missing, 2, 0)
        masks.append(np.asarray(~missing.all(axis=0)))
        missing = None if _may_be_measured(bands, missing) else missing
    orientation = int(page.tags.valueof("Orientation", 1))

    def turned(planes: NDArray[Any]) -> NDArray[Any]:
        return np.moveaxis(upright(np.moveaxis(planes, 0, 2), orientation), 2, 0)

    present = upright(np.all(masks, axis=0), orientation) if masks else None
    return Cube(turned(bands), names, present, None if missing is None else turned(missing))


def _may_be_measured(bands: NDArray[Any], is_nodata: Mask) -> bool:
    """A nodata of 0, or one of 8 bits, in some bands alone may just be dark or bright there."""
    return bands.itemsize == 1 or not bands[is_nodata].any()


def _page_names(pages: list[Any]) -> dict[int, str]:
    names = (page.tags.valueof("PageName") for page in pages)
    return {index: str(name) for index, name in enumerate(names) if name}


def _stack_names(tiff: Any, stack: Any, plane: int, count: int) -> dict[int, str]:
    listed: list[Any] = []
    if tiff.is_ome:
        listed = _ome_names(tiff.ome_metadata, tiff.series.index(stack))
    elif tiff.is_imagej:
        labels = np.ravel((tiff.imagej_metadata or {}).get("Labels", [])).tolist()
        listed = [label.partition("\n")[0] for label in labels[plane * count :][:count]]
    return {i: name for i, name in enumerate(listed) if name} if len(listed) == count else {}


def _ome_names(description: str, series: int) -> list[str | None]:
    from xml.etree import ElementTree

    images = ElementTree.fromstring(description).findall("{*}Image")
    channels = images[min(series, len(images) - 1)].iterfind("{*}Pixels/{*}Channel")
    return [channel.get("Name") for channel in channels]
