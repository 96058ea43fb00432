"""Draws docs/pictures/comparison.jpg."""

import io
from pathlib import Path

import PIL.Image
import PIL.ImageDraw

from benchmarks.measuring import ROOT, decode
from benchmarks.quality import every_method
from flowseg import nodes
from flowseg.values import Image, Labels


def comparison(data: Path) -> None:
    """On the bundled photographs, since BSDS500 may not be redistributed."""
    methods = every_method()
    sheet = PIL.Image.new("RGB", (3 * 490, -(-len(methods) // 3) * 182), "white")
    for index, (name, method) in enumerate(methods.items()):
        left, top = index % 3 * 490, index // 3 * 182
        PIL.ImageDraw.Draw(sheet).text((left, top + 3), name.strip("`"), "black", font_size=14)
        for offset, file in enumerate(("coffee.jpg", "chelsea.jpg")):
            picture = decode(ROOT / "examples" / file)
            both = PIL.Image.open(
                io.BytesIO(nodes.preview(Image(picture), Labels(method(picture))).png())
            )
            classes = both.crop((both.width - picture.shape[1], 0, *both.size))
            sheet.paste(
                classes.resize((240, 160), PIL.Image.Resampling.LANCZOS),
                (left + 242 * offset, top + 22),
            )
    sheet.save(ROOT / "docs/pictures/comparison.jpg", quality=85)
