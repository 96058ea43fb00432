from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.graph.node import node
from flowseg.values import Image, Labels, Model


@node(masks=True, reads_ids=True, rejects=True)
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

    If the model has a class for the backdrop, its `classes` decide instead, and that one is masked.
    """
    image.require_same_size(cut)
    names = {name.casefold() for name in backdrop}
    legend = {} if model is None else model.legend
    grounds = [label for label, name in legend.items() if name.casefold() in names]
    if classes is None or not grounds:
        is_thing, mask = cut.valid & image.valid, image.mask
    else:
        image.require_same_size(classes)
        is_thing = mask = classes.valid & image.valid & ~np.isin(classes.ids, grounds)
    ids, _ = scipy.ndimage.label(is_thing, np.ones((3, 3)))
    return Labels(np.asarray(ids, np.int32), mask)
