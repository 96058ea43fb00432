"""Generated discs and ellipses on a backdrop under uneven light, some of which touch."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy
import skimage

import flowseg
from benchmarks.measuring import alternately, ms, print_table

_PALETTES = [
    ((225, 222, 215), (120, 80, 40)),
    ((110, 180, 220), (200, 160, 80)),
    ((35, 35, 40), (225, 215, 180)),
    ((235, 235, 235), (60, 110, 45)),
]
_FINER = 4


class Ellipse(NamedTuple):
    y: float
    x: float
    long: float
    short: float
    """Half its axes."""
    angle: float

    def radii(self, y: Any, x: Any) -> Any:
        """Of some points, as shares of the way from its centre to its outline."""
        sine, cosine = np.sin(self.angle), np.cos(self.angle)
        along = (x - self.x) * cosine + (y - self.y) * sine
        across = (y - self.y) * cosine - (x - self.x) * sine
        return np.hypot(along / self.long, across / self.short)

    def outline(self, margin: float = 0) -> tuple[Any, Any]:
        turns = np.linspace(0, 2 * np.pi, 240, endpoint=False)
        along, across = (self.long + margin) * np.cos(turns), (self.short + margin) * np.sin(turns)
        sine, cosine = np.sin(self.angle), np.cos(self.angle)
        return self.y + along * sine + across * cosine, self.x + along * cosine - across * sine

    def meets(self, other: "Ellipse", margin: float) -> bool:
        if np.hypot(self.y - other.y, self.x - other.x) > self.long + other.long + margin:
            return False
        pairs = (self, other), (other, self)
        return any(one.radii(*two.outline(margin)).min() < 1 for one, two in pairs)


def scene(
    seed: int,
    count: int = 25,
    sizes: tuple[float, float] = (12, 24),
    elongation: float = 2.5,
    overlap: float = 0.5,
    shape: tuple[int, int] = (600, 800),
) -> tuple[Any, list[Ellipse]]:
    """A picture and its things. `sizes` are of half-widths. Half are put against another."""
    random = np.random.default_rng(seed)
    things: list[Ellipse] = []
    while len(things) < count:
        short = random.uniform(*sizes)
        long = short * random.choice([1, random.uniform(1, elongation)])
        thing = Ellipse(*random.uniform(0, shape), long, short, random.uniform(0, np.pi))
        if things and random.random() < 0.5:
            thing = _against(thing, things[random.integers(len(things))], overlap, random)
        is_inside = all(long + 8 < at < side - long - 8 for at, side in zip(thing, shape))
        if is_inside and not any(thing.meets(other, -overlap - 0.01) for other in things):
            things.append(thing)
    return painted(things, shape, seed), things


def _against(thing: Ellipse, other: Ellipse, overlap: float, random: Any) -> Ellipse:
    way = random.uniform(0, 2 * np.pi)
    near, far = 0.0, thing.long + other.long

    def at(distance: float) -> Ellipse:
        return thing._replace(
            y=other.y + distance * np.sin(way), x=other.x + distance * np.cos(way)
        )

    for _ in range(14):
        middle = (near + far) / 2
        near, far = (middle, far) if at(middle).meets(other, -overlap) else (near, middle)
    return at(far)


def painted(things: list[Ellipse], shape: tuple[int, int], seed: int) -> Any:
    """With soft edges, noise, and light that falls by a third from one corner."""
    random = np.random.default_rng(seed)
    ground, colour = np.array(_PALETTES[seed % len(_PALETTES)], float)
    covered = np.zeros(np.multiply(shape, _FINER), bool)
    for thing in things:
        box = tuple(
            slice(max(int((at - thing.long) * _FINER), 0), int((at + thing.long + 1) * _FINER))
            for at in thing[:2]
        )
        y, x = np.ogrid[box]
        covered[box] |= thing.radii((y + 0.5) / _FINER, (x + 0.5) / _FINER) < 1
    share = covered.reshape(shape[0], _FINER, shape[1], _FINER).mean(axis=(1, 3))
    picture = ground + scipy.ndimage.gaussian_filter(share, 0.6)[..., None] * (colour - ground)
    y, x = np.ogrid[0 : 1 : shape[0] * 1j, 0 : 1 : shape[1] * 1j]
    picture *= (1 - 0.15 * x - 0.1 * (x * x + y * y))[..., None]
    return np.clip(np.rint(picture + random.normal(0, 2, picture.shape)), 0, 255).astype(np.uint8)


def errors(table: Any, things: list[Ellipse]) -> Any:
    """For each thing: the relative errors of the nearest row's area, length, width, perimeter."""
    y, x, long, short, _ = np.transpose(things)
    rows = np.hypot(table["y"] - y[:, None], table["x"] - x[:, None]).argmin(axis=1)
    around = 4 * long * scipy.special.ellipe(1 - (short / long) ** 2)
    true = [np.pi * long * short, 2 * long, 2 * short, around]
    found = [table[name][rows] for name in ("pixels", "length", "width", "perimeter")]
    return np.transpose(found) / np.transpose(true) - 1


KINDS: dict[str, dict[str, Any]] = {
    "24 to 48 pixels wide": {},
    "16 to 100 wide": {"sizes": (8, 50), "count": 20, "elongation": 2},
    "120 discs, crowded": {"elongation": 1, "count": 120},
    "overlapping by 2 pixels": {"overlap": 2},
    "14 to 24 wide, up to 5 times as long": {"sizes": (7, 12), "elongation": 5, "count": 50},
}


def _by_watershed(picture: Any) -> Any:
    """The recipe of scikit-image's gallery, with the same measures."""
    grey = skimage.color.rgb2gray(picture)
    mask = grey < skimage.filters.threshold_otsu(grey)
    depths = scipy.ndimage.distance_transform_edt(mask)
    markers = np.zeros(mask.shape, np.int32)
    peaks = skimage.feature.peak_local_max(depths, min_distance=12, labels=mask)
    markers[*peaks.T] = np.arange(1, len(peaks) + 1)
    labels = skimage.segmentation.watershed(-depths, markers, mask=mask)
    measures = "area", "perimeter_crofton", "feret_diameter_max", "solidity", "intensity_mean"
    return skimage.measure.regionprops_table(labels, picture, measures)


def objects(data: Path) -> None:
    pipeline = flowseg.load("objects")

    def table_of(picture: Any) -> Any:
        return pipeline.run(image=picture, cache=False)["objects"]

    def row(name: str) -> list[str]:
        scenes = [scene(seed, **KINDS[name]) for seed in range(100, 120)]
        tables = [(table_of(picture), things) for picture, things in scenes]
        found = np.vstack([errors(*each) for each in tables if len(each[0]) == len(each[1])])
        exact = sum(len(table) == len(things) for table, things in tables)
        cells = [f"{e.mean():+.1%}, {np.mean(np.abs(e) <= 0.02):.1%}" for e in found.T]
        return [name, f"{exact} of {len(scenes)}", *cells]

    print_table(["Things", "exact count", "area", "length", "width", "perimeter"], map(row, KINDS))
    sizes = {
        "0.5 MP, 25 things": [scene(seed)[0] for seed in range(100, 140, 4)],
        "8 MP, 300 things": [scene(100, 300, (25, 45), shape=(2448, 3264))[0]] * 3,
    }
    rows = []
    for name, pictures in sizes.items():
        calls = {"flowseg": table_of, "watershed": _by_watershed}
        ours, theirs = alternately(calls, pictures, scene(0)[0]).values()
        rows.append([name, ms(ours), ms(theirs), f"{theirs / ours:.1f}×"])
    print_table(["", "`objects`, ms", "scikit-image, ms", "ratio"], rows)
