"""Whether labels hold still when their picture changes in ways that nobody would see."""

import io
from typing import NamedTuple, TypeVar

import numpy as np
import PIL.Image

from flowseg.base.arrays import Bytes
from flowseg.graph.node import node
from flowseg.nodes.scores.overlaps import overlaps
from flowseg.nodes.scores.plain_scores import class_count
from flowseg.nodes.scores.region_scores import best_matches
from flowseg.toolkit.filters import nearest_in
from flowseg.values import Image, Labels, Reruns, Score, Truth

R = TypeVar("R", Image, Labels)

_CROP = 2
_STEADY = 0.9


class Changed(NamedTuple):
    cropped: Image
    resaved: Image
    noisy: Image
    darker: Image


@node(store=False, resizes=True)
def change_invisibly(image: Image) -> Changed:
    """Crop 2 pixels from each side; save as JPEG at 95; add noise of ±1 level; take off 1 level.

    The last three start from 8-bit sRGB.
    """
    pixels = _as_bytes(image)
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, "JPEG", quality=95)
    noise = np.random.default_rng(0).integers(-1, 2, pixels.shape, np.int16)
    changed = np.asarray(PIL.Image.open(file)), pixels + noise, pixels.astype(np.int16) - 1
    others = (Image(np.clip(each, 0, 255).astype(np.uint8), image.mask) for each in changed)
    return Changed(_cropped(image), *others)


def _as_bytes(image: Image) -> Bytes:
    """Masked pixels take the nearest colour that shows, since JPEG would spread their own."""
    pixels = image.thumbnail(max(image.shape))
    if image.mask is None or not image.mask.any():
        return pixels
    return pixels[nearest_in(image.mask)]


def _cropped(raster: R) -> R:
    if min(raster.shape) <= 2 * _CROP:
        return raster
    return raster.with_planes(lambda planes: planes[..., _CROP:-_CROP, _CROP:-_CROP])


@node
def compare_reruns(
    labels: Labels, cropped: Labels, resaved: Labels, noisy: Labels, darker: Labels
) -> Reruns:
    """Compare a picture's labels with those after each change of change_invisibly.

    Classes are matched one to one for the most pixels, and 0 counts as a class.
    """
    pairs = [(labels if cropped.shape == labels.shape else _cropped(labels), cropped)]
    pairs += [(labels, other) for other in (resaved, noisy, darker)]
    agreements = [_agreement(*pair) for pair in pairs]
    before = class_count(labels).value
    gained = [class_count(other).value - before for _, other in pairs]
    return Reruns(np.array(agreements), np.array(gained))


def _agreement(one: Labels, other: Labels) -> float:
    one.require_same_size(other)
    tables = overlaps(one, Truth(other.ids[None], one.valid | other.valid)).tables
    if not tables:
        return 1.0
    shares = tables[0].pixels / tables[0].pixels.sum()
    return min(float(best_matches(tables, [shares]).sum()), 1.0)


@node
def unsteady_share(reruns: Reruns) -> Score:
    """The share of invisible changes after which over a tenth of the pixels change class."""
    return Score(np.mean(reruns.agreements < _STEADY).item(), "lower")


@node
def same_count(reruns: Reruns) -> Score:
    """The share of invisible changes after which there are as many classes as before."""
    return Score(np.mean(reruns.classes_gained == 0).item())
