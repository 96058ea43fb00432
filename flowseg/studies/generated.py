"""Generated pictures with known truth, so that a study can run without any data."""

import numpy as np

from flowseg.base import srgb
from flowseg.files.reading_options import Reading
from flowseg.jobs.cases import Case, Cases
from flowseg.values import Image, Truth

_SHAPE = (120, 160)


def generated_scene(seed: int) -> tuple[Image, Truth]:
    """Three to six patches with wavy borders, under uneven light, with grain and specks."""
    random = np.random.default_rng(seed)
    count = int(random.integers(3, 7))
    rows, columns = np.indices(_SHAPE)
    phases = random.uniform(0, 2 * np.pi, 3)
    places = np.dstack(
        [rows + 6 * np.sin(columns / 11 + phases[0]), columns + 6 * np.sin(rows / 9 + phases[1])]
    )
    centres = random.uniform(0.1, 0.9, (count, 2)) * _SHAPE
    ids = np.square(places[:, :, None] - centres).sum(axis=3).argmin(axis=2)

    hues = phases[2] + 2 * np.pi * random.permutation(count) / count
    chromas = random.uniform(8, 40, count)
    colours = np.column_stack(
        [random.uniform(35, 80, count), chromas * np.cos(hues), chromas * np.sin(hues)]
    )
    grain = random.uniform(1, 6, count)[ids, None] * random.normal(size=(*_SHAPE, 3))
    lab = colours[ids] + grain
    lab[..., 0] += random.uniform(0, 25) * (columns / _SHAPE[1] - 0.5)
    pixels = srgb.from_lab(lab)
    specks = random.random(_SHAPE) < 0.01
    pixels[specks] = random.integers(0, 256, (specks.sum(), 3))
    return Image(pixels), Truth(ids[None] + 1)


class Scenes(Cases):
    def __init__(self, seeds: range, reading: Reading) -> None:
        self.seeds, self.reading = seeds, reading
        self.names = [f"scene {seed}" for seed in seeds]

    def __getitem__(self, index: int) -> Case:
        image, truth = generated_scene(self.seeds[index])
        return Case(self.names[index], {"image": image, "truth": truth}, self.reading)
