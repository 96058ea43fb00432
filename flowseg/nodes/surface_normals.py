from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.toolkit.surfaces import normals_of
from flowseg.values import Normals, Points


@node
def surface_normals(
    points: Points,
    *,
    radius: Annotated[int, Field(ge=1, le=30, description="Of the square window, in pixels.")] = 3,
) -> Normals:
    """Unit normals towards the camera, from the least-squares tangents in a window.

    Holes take no part. A pixel is masked if its valid neighbours all lie in a line.
    """
    return normals_of(points, radius)
