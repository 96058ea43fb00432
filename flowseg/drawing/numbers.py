"""Writing objects' numbers on a picture."""

from collections.abc import Iterable

import numpy as np
import PIL.Image

from flowseg.base.arrays import Bytes


def numbered(pixels: Bytes, marks: Iterable[tuple[int, float, float, float]]) -> Bytes:
    """Each mark is a number, its row and column, and the radius of what it numbers.

    The number of something too small to hold it goes above.
    """
    from PIL import ImageDraw, ImageFont

    picture, fonts = PIL.Image.fromarray(pixels), {}
    draw, largest = ImageDraw.Draw(picture), max(max(picture.size) // 35, 12)
    for number, y, x, radius in marks:
        size = int(min(max(radius, 9), largest))
        if size not in fonts:
            fonts[size] = ImageFont.load_default(size)
        y -= (radius + size * 0.8) * (radius < 7)
        place, font = (x, max(y, size / 2)), fonts[size]
        draw.text(
            place,
            str(number),
            "white",
            font,
            "mm",
            stroke_width=size // 16 + 1,
            stroke_fill="black",
        )
    return np.asarray(picture)
