"""The lessons of many pictures as one."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from PIL.ImageColor import getrgb

from flowseg.values import Examples, Lessons

Part = TypeVar("Part", Lessons, Examples)

_SLIGHT = 4


def thinned(lessons: Lessons, most: int) -> Lessons:
    """About `most` rows at most, which stand for the same pixels of each class."""
    step = -(-len(lessons) // max(most, 1))
    if step <= 1:
        return lessons
    counts, kept = lessons.counts.copy(), []
    for label in np.unique(lessons.ids):
        rows = np.flatnonzero(lessons.ids == label)
        counts[rows[::step]] = lessons.counts[rows].sum() / len(rows[::step])
        kept += rows[::step].tolist()
    return lessons.replace(points=lessons.points[kept], ids=lessons.ids[kept], counts=counts[kept])


def in_common_ids(parts: Sequence[Part]) -> tuple[list[Part], dict[int, str]]:
    """With one id for each colour in all the pictures; and those colours, if any were drawn."""
    declared = {pair for part in parts if part.colours for pair in _palette_of(part).items()}
    do_palettes_agree = len(declared) == len(dict(declared))
    if do_palettes_agree and all(part.are_ids for part in parts):
        return list(parts), dict(declared)
    palettes = list(map(_palette_of, parts))
    usual = _usual_shades(palettes)
    colours = sorted(set(usual.values()))
    renumbered = []
    for part, palette in zip(parts, palettes):
        table = np.zeros(max(palette, default=0) + 1, np.int32)
        table[list(palette)] = [colours.index(usual[colour]) + 1 for colour in palette.values()]
        renumbered.append(part.replace(ids=table[part.ids], colours=tuple(colours)))
    return renumbered, dict(enumerate(colours, 1))


def _usual_shades(palettes: Sequence[dict[int, str]]) -> dict[str, str]:
    """A colour that is picked anew for each picture may differ a little."""

    def are_alike(one: str, other: str) -> bool:
        is_near = max(abs(a - b) for a, b in zip(*map(getrgb, (one, other)))) <= _SLIGHT
        are_together = any({one, other} <= set(each.values()) for each in palettes)
        return is_near and max(getrgb(one)) > 8 * _SLIGHT and not are_together

    usual: dict[str, str] = {}
    for colour, _ in Counter(c for each in palettes for c in each.values()).most_common():
        usual[colour] = next((each for each in usual.values() if are_alike(colour, each)), colour)
    return usual


def _palette_of(lessons: Lessons | Examples) -> dict[int, str]:
    """Strokes that happen to be all grey or white were read as ids, of 8 bits or of 16."""
    if lessons.colours:
        return {label: lessons.colours[label - 1] for label in lessons.labels}
    greys = {label: label >> 8 if label > 255 else label for label in lessons.labels}
    return {label: "#" + bytes([grey] * 3).hex() for label, grey in greys.items()}


def joined(parts: Sequence[Lessons]) -> Lessons:
    rows = "points", "ids", "counts"
    return parts[0].replace(**{n: np.concatenate([getattr(p, n) for p in parts]) for n in rows})
