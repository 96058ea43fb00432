from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from flowseg import kernels, threads
from flowseg.graph.node import node
from flowseg.values import Features

F = TypeVar("F", bound=Features)


@node(store=False)
def median_prefilter(
    features: F,
    *,
    contrast: Annotated[
        float,
        Field(gt=0, description="A pixel further than this from the median is kept as it is."),
    ] = 15.0,
) -> F:
    """Smooth texture and keep edges, with a 5×5 median taken along rows and then columns.

    Taken so, it keeps corners. Thin strokes of high contrast, such as text, are kept too.
    """
    out = np.empty_like(features.data)
    arguments = features.data, features.mask, float(contrast), out
    threads.over_rows(kernels.filters.switching_median, features.shape, *arguments)
    return features.with_data(out)
