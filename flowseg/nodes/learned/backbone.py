import math
from typing import Annotated, Literal

import numpy as np
import PIL.Image
from pydantic import Field

from flowseg.base import startup
from flowseg.base.arrays import Floats
from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Role, Useful
from flowseg.nodes.learned.weights import ModelSource, files_of
from flowseg.toolkit.resizing import shrunken_mask
from flowseg.values import Features, Image

_EXTRA = 'flowseg\'s "learned" extra: pip install ".[learned]" in a clone'
_USUAL_COLOUR = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_USUAL_SPREAD = 255 * np.array([0.229, 0.224, 0.225], np.float32)
"""Both of ImageNet, by which DINOv2's inputs are scaled."""
_LEAST_PATCH = 4
"""In the picture's own pixels. Enlarging it further would show the network only blur."""


@node(
    resizes=True,
    needs=dict.fromkeys(("torch", "transformers", "huggingface_hub"), _EXTRA),
    fetches=lambda settings: files_of(settings["model"]),
)
def backbone(
    image: Image,
    *,
    model: ModelSource = "facebook/dinov2-small",
    digest: Annotated[
        str | None, Field(description="Refuse weights with another one. `fit` sets it.")
    ] = None,
    patches: Annotated[
        int,
        Field(ge=1, le=10_000, description="About how many. Time grows a little faster than this."),
        Useful(200, 2500, log=True),
    ] = 1400,
    layers: Annotated[
        int, Field(ge=1, le=12, description="How many of the last ones to read."), Useful(1, 3)
    ] = 2,
    device: Annotated[
        Literal["auto", "cpu", "gpu"],
        Field(description="With auto, a GPU if PyTorch has one."),
        Role.NO_EFFECT,
    ] = "auto",
) -> Features:
    """What DINOv2 sees in each patch: the last layers' queries and keys, as a vector of length 1.

    The features have a pixel for each patch, and span the whole picture. The network sees masked
    pixels as grey.
    """
    files = files_of(model)
    if digest not in (None, files.digest()):
        raise InputError(
            f"the weights of {model} are not those that `digest` names, as when they have changed "
            "since a model was fitted. Get those weights, or fit it again."
        )
    with startup.counted():
        from flowseg.nodes.learned.network import Network

    network = Network(files, device)
    rows, columns = grid = _grid(image.shape, patches)
    planes = _as_trained(image, rows * network.patch, columns * network.patch)
    data = network.queries_and_keys(planes, layers).reshape(-1, rows, columns)
    names = tuple(f"token{index + 1}" for index in range(len(data)))
    return Features(data, names, (0.01,) * len(data), shrunken_mask(image.mask, grid))


def _grid(shape: tuple[int, int], patches: int) -> tuple[int, int]:
    side = max(math.sqrt(math.prod(shape) / patches), max(shape) / patches, _LEAST_PATCH)
    return max(round(shape[0] / side), 1), max(round(shape[1] / side), 1)


def _as_trained(image: Image, height: int, width: int) -> Floats:
    pixels = image.in_eight_bits()
    if image.mask is not None:
        pixels = np.where(image.mask[..., None], pixels, _USUAL_COLOUR.astype(np.uint8))
    bicubic = PIL.Image.Resampling.BICUBIC
    resized = PIL.Image.fromarray(pixels).resize((width, height), bicubic, reducing_gap=2)
    planes = np.moveaxis(np.asarray(resized), 2, 0).astype(np.float32, order="C")
    planes -= _USUAL_COLOUR[:, None, None]
    planes /= _USUAL_SPREAD[:, None, None]
    return planes
