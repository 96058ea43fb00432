"""Generated rooms whose planes are known, as each kind of sensor would see them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial.transform import Rotation

SHAPE, FOCAL = (480, 640), 570.0
CAMERA = {"fx": FOCAL, "cx": 319.5, "cy": 239.5, "depth_scale": 0.001}


class Box(NamedTuple):
    """In metres, with z up. It is turned about the upright through its centre."""

    centre: tuple[float, float, float]
    size: tuple[float, float, float]
    turn: float = 0.0


class Room(NamedTuple):
    depth: Any
    camera: dict[str, float]
    ids: Any
    """The plane that each pixel sees: 0 on the cylinder, and where there is no reading."""


class _View:
    """The nearest surface along each ray. Faces that lie in one plane share an id."""

    def __init__(self, eye: Any, rays: Any) -> None:
        self.eye, self.rays = eye, rays
        self.reach, self.ids = np.full(SHAPE, np.inf), np.zeros(SHAPE, np.int32)
        self.planes: dict[tuple[float, ...], int] = {(0, 0, 0, 0): 0}

    def add_box(self, box: Box) -> None:
        axes = Rotation.from_euler("z", box.turn).as_matrix()
        start, along = (self.eye - box.centre) @ axes, self.rays @ axes
        half = np.sign(along) * box.size / 2
        enters, leaves = (-half - start) / along, (half - start) / along
        reach, entered = enters.max(axis=2), enters.argmax(axis=2)
        is_seen = (reach > 0) & (reach < leaves.min(axis=2)) & (reach < self.reach)
        for axis in range(3):
            normal = axes[:, axis] * np.sign(start[axis])
            plane = tuple(np.round([*normal, normal @ box.centre + box.size[axis] / 2], 6))
            self.ids[is_seen & (entered == axis)] = self.planes.setdefault(plane, len(self.planes))
        self.reach[is_seen] = reach[is_seen]

    def add_pillar(self, centre: Any, radius: float) -> None:
        start, along = self.eye[:2] - centre, self.rays[..., :2]
        a, b = np.square(along).sum(axis=2), along @ start
        discriminant = b * b - a * (start @ start - radius**2)
        reach = (-b - np.sqrt(np.abs(discriminant))) / a
        is_seen = (discriminant > 0) & (reach > 0) & (reach < self.reach)
        self.reach[is_seen], self.ids[is_seen] = reach[is_seen], 0


def _furnished(random: np.random.Generator, rays: Any) -> tuple[Any, Any]:
    """A floor, walls, a door set 3 to 8 cm in, two steps of 4 to 15 cm, boxes and a pillar."""
    pick = random.uniform
    back, half_width, door, recess = pick(2.4, 3.6), pick(1.3, 2), pick(-0.7, 0.7), pick(0.03, 0.08)
    side, rise = random.choice([-1, 1]), pick(0.04, 0.15)
    boxes = [
        Box((0, 0, -1), (20, 20, 2)),
        Box((-half_width - 1, 0, 0), (2, 20, 20)),
        Box((half_width + 1, 0, 0), (2, 20, 20)),
        Box((0, back + recess + 1, 0), (20, 2, 20)),
        Box((door - 5.4, back + 1, 0), (10, 2, 20)),
        Box((door + 5.4, back + 1, 0), (10, 2, 20)),
        Box((0, back + 1, 6 + pick(0, 0.2)), (20, 2, 10)),
        Box((side * half_width, back, 0), (pick(1.8, 2.2), 1.6, 2 * rise)),
        Box((side * half_width, back, 0), (pick(1.2, 1.5), 0.9, 4 * rise)),
    ]
    for across in random.permutation([-0.7, 0, 0.7])[: random.integers(2, 4)]:
        size = pick(0.25, 0.5), pick(0.25, 0.5), 2 * pick(0.2, 0.6)
        boxes.append(Box((across + pick(-0.1, 0.1), pick(1.3, back - 0.9), 0), size, pick(0, 1.57)))
    angles = [pick(-6, 6), pick(-118, -102), pick(-20, 20)]
    pose = Rotation.from_euler("zxz", angles, degrees=True).as_matrix()
    view = _View(np.array([pick(-0.3, 0.3), 0, pick(0.8, 1.4)]), rays @ pose.T)
    for box in boxes:
        view.add_box(box)
    view.add_pillar(np.array([-side * pick(0.7, 1.1), back - pick(0.3, 0.8)]), pick(0.08, 0.18))
    return view.reach, view.ids


def _smooth_noise(random: np.random.Generator, pixels: float) -> Any:
    field = gaussian_filter(random.normal(size=SHAPE), pixels, mode="wrap")
    return field / field.std()


def _as_triangulated(disparity: Any, step: float, baseline: float) -> Any:
    """Depth from disparity per metre, in steps, without what the second lens cannot see."""
    seen_at = np.arange(SHAPE[1]) - FOCAL * baseline * disparity
    is_hidden = seen_at > np.minimum.accumulate(seen_at[:, ::-1], axis=1)[:, ::-1] + 1
    return np.where(is_hidden, 0, 1 / (np.rint(disparity / step) * step))


def _stereo(random: np.random.Generator, depth: Any) -> Any:
    """Waves of 1.5 to 4 mm at a metre, smooth over 3 to 10 pixels, and soft edges."""
    waves = random.uniform(0.0015, 0.004) * _smooth_noise(random, random.uniform(3, 10))
    disparity = gaussian_filter(1 / depth, 0.7) + waves + 0.0004 * _smooth_noise(random, 1)
    return _as_triangulated(disparity, 0.001, 0.05)


def _structured_light(random: np.random.Generator, depth: Any) -> Any:
    """Steps of 2.9 mm at a metre, with noise of up to half a step, and ragged edges."""
    places = np.indices(SHAPE) + 0.4 * np.stack([_smooth_noise(random, 1.5) for _ in range(2)])
    disparity = map_coordinates(1 / depth, places, order=0, mode="nearest")
    noise = random.uniform(0.0002, 0.0015) * _smooth_noise(random, random.uniform(0.5, 2))
    return _as_triangulated(disparity + noise, 0.0029, 0.075)


def _laser(random: np.random.Generator, ranges: Any) -> Any:
    """2 to 15 mm at any range, new for each ray."""
    return ranges + random.normal(0, random.uniform(0.002, 0.015), SHAPE)


SENSORS: dict[str, Callable[[np.random.Generator, Any], Any]] = {
    "rendered": lambda random, depth: depth,
    "stereo": _stereo,
    "structured light": _structured_light,
    "laser": _laser,
}


def room(sensor: str, seed: int) -> Room:
    """Cameras give millimetres of depth. The laser gives x, y, z on a grid of angles."""
    random = np.random.default_rng([seed, list(SENSORS).index(sensor)])
    down, across = (np.moveaxis(np.indices(SHAPE), 0, 2) - (239.5, 319.5)).transpose(
        2, 0, 1
    ) / FOCAL
    if sensor == "laser":
        level = np.cos(down)
        rays = np.dstack([level * np.sin(across), np.sin(down), level * np.cos(across)])
    else:
        rays = np.dstack([across, down, np.ones(SHAPE)])
    reach, ids = _furnished(random, rays)
    read = SENSORS[sensor](random, reach)
    if sensor == "laser":
        return Room(np.float32(rays * read[..., None]), {}, ids)
    return Room(np.rint(1000 * read).astype(np.uint16), CAMERA, ids * (read > 0))
