"""What travels on the edges. Every value is immutable, and states its laws."""

from flowseg.graph.value import Laws, Value, array_of
from flowseg.values.density import Density, Plane
from flowseg.values.features import Features, Lab
from flowseg.values.image import Image
from flowseg.values.labels import Labels
from flowseg.values.mixture import Mixture
from flowseg.values.reports import Picture, Table
from flowseg.values.samples import Samples
from flowseg.values.seeds import Seeds

__all__ = [
    "Density",
    "Features",
    "Image",
    "Lab",
    "Labels",
    "Laws",
    "Mixture",
    "Picture",
    "Plane",
    "Samples",
    "Seeds",
    "Table",
    "Value",
    "array_of",
]
