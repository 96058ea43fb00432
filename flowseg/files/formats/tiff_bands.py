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
    tiff, every = directories_of(file)
    if tiff_tags.colour_model(every[0]) == "PALETTE":
        return None
    stacks = [
        each for each in tiff.series if not (each.keyframe.is_mask or each.keyframe.is_reduced)
    ]
    stacks = [each for each in stacks if tiff_tags.colour_model(each.keyframe) != "MASK"]
    stacks = stacks or tiff.series[:1]
    if (
        len(stacks) > 1
        and {(s.shape, s.ndim) for s in stacks} == {(stacks[0].shape, 2)}
        and not tiff.is_ome
    ):
        # Pages that were written one at a time.
        def pages() -> NDArray[Any]:
            return np.stack([each.asarray() for each in stacks])

        numbers = sum(each.size for each in stacks)
        return CubeHeader(numbers, lambda: _cube(tiff, stacks[0], pages(), every))
    arranged = [(stack, _axes(stack, told)) for stack in stacks]
    planes = [
        (stack, axes, index) for stack, axes in arranged for index in range(_planes(stack, axes))
    ]
    try:
        stack, axes, plane = planes[choose(len(planes))]
    except InputError as error:
        raise InputError(f"{error} If they are bands, give --band-axis first.") from None

    def decode() -> Cube:
        order = sorted(range(len(axes)), key=lambda place: "CSYX".find(axes[place]))
        stored = stack.asarray().reshape(stack.shape).transpose(order)
        bands = stored.reshape(_planes(stack, axes), -1, *stored.shape[-2:])[plane]
        return _cube(tiff, stack, bands, every)

    return CubeHeader(stack.size, decode)


def _axes(stack: Any, told: str | None) -> str:
    """Its axes' letters, with C for the bands of a stack that does not say what they are."""
    axes = str(stack.axes)
    if len(axes) == 3 and axes[1:] == "YX" and axes[0] != "S" and (told or axes[0] in _UNNAMED):
        return "CYX" if where_bands_are(stack.shape, told, usual="first") == "first" else "YXC"
    if axes == "YXS" and told == "first":
        return "CYX"
    return axes


def _planes(stack: Any, axes: str) -> int:
    """Depths, times and so on."""
    return math.prod(size for size, axis in zip(stack.shape, axes) if axis not in "CSYX")


def _cube(tiff: Any, stack: Any, bands: NDArray[Any], every: list[Any]) -> Cube:
    page = next((each for each in every if each.offset == stack.keyframe.offset), every[0])
    names = _names(tiff, stack, len(bands))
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


def _names(tiff: Any, stack: Any, count: int) -> dict[int, str]:
    page = stack.keyframe
    listed: list[Any] = []
    if tiff.is_ome:
        listed = _ome_names(tiff.ome_metadata, tiff.series.index(stack))
    elif tiff.is_imagej:
        labels = (tiff.imagej_metadata or {}).get("Labels", [])
        listed = [label.partition("\n")[0] for label in labels][:count]
    elif len(tiff.pages) == count:
        listed = [each.aspage().tags.valueof("PageName") for each in tiff.pages]
    names = dict(enumerate(listed)) if len(listed) == count and any(listed) else {}
    if not names and tiff_tags.colour_model(page) in ("RGB", "YCBCR") and count <= 4:
        names = dict(enumerate(NAMES_IN["rgb"]))
    names |= tiff_tags.band_descriptions(page)
    return {index: str(name) for index, name in names.items() if name}


def _ome_names(description: str, series: int) -> list[str | None]:
    from xml.etree import ElementTree

    images = ElementTree.fromstring(description).findall("{*}Image")
    channels = images[min(series, len(images) - 1)].iterfind("{*}Pixels/{*}Channel")
    return [channel.get("Name") for channel in channels]
