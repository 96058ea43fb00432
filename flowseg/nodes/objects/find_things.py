from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.graph.node import node
from flowseg.toolkit import connected
from flowseg.values import Image, Labels, Model

_BRIDGE = 7


@node(reads_ids=True, rejects=True)
def find_things(
    image: Image,
    cut: Image,
    classes: Labels | None = None,
    model: Model | None = None,
    *,
    backdrop: Annotated[
        tuple[str, ...], Field(description="The names of a model's classes that are no things.")
    ] = ("backdrop", "background"),
) -> Labels:
    """An id for each connected piece of what is left of a picture in `cut`.

    If the model has a class for the backdrop, its `classes` decide instead.
    """
    image.require_same_size(cut)
    names = {name.casefold() for name in backdrop}
    legend = {} if model is None else model.legend
    grounds = [label for label, name in legend.items() if name.casefold() in names]
    if classes is None or not grounds:
        is_thing = cut.valid & image.valid
    else:
        image.require_same_size(classes)
        is_thing = classes.valid & image.valid & ~np.isin(classes.ids, grounds)
        # A model may miss a few pixels of a stalk. What is unlike the backdrop bridges such gaps.
        widened = scipy.ndimage.maximum_filter(is_thing, _BRIDGE)
        is_thing |= scipy.ndimage.minimum_filter(widened, _BRIDGE) & cut.valid & image.valid
    return connected(Labels(is_thing.astype(np.int32), image.mask), diagonal=True)
