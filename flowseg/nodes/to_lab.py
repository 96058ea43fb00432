from flowseg.graph.node import node
from flowseg.toolkit import lab_of
from flowseg.values import Image, Lab


@node(store=False)
def to_lab(image: Image) -> Lab:
    """CIELAB under D65. Colours outside sRGB's gamut are kept."""
    return lab_of(image)
