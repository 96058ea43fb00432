"""What travels on the edges. Every value is immutable, and states its laws."""

from flowseg.graph.value import Laws, Value, array_of
from flowseg.values.curves import Curves
from flowseg.values.density import Density, Plane
from flowseg.values.depth import Depth
from flowseg.values.examples import Examples, Lessons, Stroke
from flowseg.values.features import Features, Lab, Munsell, Normals
from flowseg.values.image import Image
from flowseg.values.labels import Labels, Objects
from flowseg.values.layered import Layered
from flowseg.values.merging import Borders, Hierarchy, Histograms, Means
from flowseg.values.mixture import Mixture
from flowseg.values.model import Model
from flowseg.values.network import Network
from flowseg.values.outlier_curve import OutlierCurve
from flowseg.values.outlines import Outlines
from flowseg.values.picture import Picture
from flowseg.values.points import Points
from flowseg.values.samples import Samples
from flowseg.values.scores import Overlaps, Reruns, Score, Truth
from flowseg.values.seeds import Seeds
from flowseg.values.sensor import Sensor
from flowseg.values.table import Table

__all__ = [
    "Borders",
    "Curves",
    "Density",
    "Depth",
    "Examples",
    "Features",
    "Hierarchy",
    "Histograms",
    "Image",
    "Lab",
    "Labels",
    "Laws",
    "Layered",
    "Lessons",
    "Means",
    "Mixture",
    "Model",
    "Munsell",
    "Network",
    "Normals",
    "Objects",
    "OutlierCurve",
    "Outlines",
    "Overlaps",
    "Picture",
    "Plane",
    "Points",
    "Reruns",
    "Samples",
    "Score",
    "Seeds",
    "Sensor",
    "Stroke",
    "Table",
    "Truth",
    "Value",
    "array_of",
]
