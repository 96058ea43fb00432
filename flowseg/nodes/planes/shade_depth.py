from flowseg.graph.node import node
from flowseg.values import Depth, Image


@node(store=False)
def shade_depth(depth: Depth) -> Image:
    """A grey picture of a range image, light where near, for previews."""
    return Image(depth.greys(), depth.mask)
