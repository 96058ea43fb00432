from collections.abc import Sequence

import numpy as np

from flowseg.base.arrays import Bytes
from flowseg.graph.value import Laws, Value, array_of


class Picture(Value):
    """The bytes of a PNG file, so that a cached run does not encode it again."""

    file: Bytes = array_of(np.uint8)

    @classmethod
    def from_png(cls, png: bytes) -> "Picture":
        return cls(np.frombuffer(png, np.uint8))

    def layout(self) -> Laws:
        yield "it is a PNG file", self.file[:4].tobytes() == b"\x89PNG"

    def png(self, context: Sequence[Value] = ()) -> bytes:
        return self.file.tobytes()
