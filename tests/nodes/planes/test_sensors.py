"""What is measured of a sensor, against what was put in."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

import flowseg
from benchmarks import ranges, rooms
from flowseg import nodes
from flowseg.values import Depth

ROWS, COLUMNS = np.indices(rooms.SHAPE)
ACROSS, DOWN = (COLUMNS - 319.5) / rooms.FOCAL, (ROWS - 239.5) / rooms.FOCAL
WALL = 2 / (1 - 1.2 * ACROSS)
"""In metres: from 1.2 at the left to 6 at the right."""

planes_in = ranges.ours(rooms.CAMERA)


def noise(pixels=0, seed=0):
    field = gaussian_filter(np.random.default_rng(seed).normal(size=rooms.SHAPE), pixels)
    return field / field.std()


def sensor_of(depth, **camera):
    return nodes.measure_sensor(nodes.to_points(Depth.from_array(depth), **camera))


@pytest.mark.parametrize("power", [0, 1, 2])
def test_white_noise_is_grain_that_grows_as_it_was_made_to(power):
    reach = WALL * np.sqrt(1 + ACROSS**2 + DOWN**2)
    sensor = sensor_of(WALL * (1 + 0.01 * (reach / 2) ** power * noise() / reach), fx=rooms.FOCAL)
    assert sensor.power == power
    assert sensor.grain == pytest.approx(0.01 * (sensor.distance / 2) ** power, rel=0.1)
    assert sensor.waves < sensor.grain / 4


@pytest.mark.parametrize("pixels", [3, 6, 10])
def test_smooth_noise_is_waves_and_leaves_a_wall_in_one_piece(pixels):
    depth = 1 / (1 / WALL + 0.003 * noise(pixels))
    sensor = sensor_of(depth, fx=rooms.FOCAL)
    assert sensor.power == 2
    assert sensor.waves == pytest.approx(0.003 * sensor.distance**2, rel=0.35)
    assert np.mean(planes_in(1000 * depth) == 1) > 0.97


@pytest.mark.parametrize("width", [12, 20, 40])
def test_creases_everywhere_are_not_taken_for_waves(width):
    depth = 100 + 0.7 * abs(COLUMNS % (2 * width) - width + 0.5) + 0.1 * noise()
    found = ranges.found(ranges.ours({"pixel_size": 1})(depth), 1 + COLUMNS // width)
    assert found.planes == found.true_planes


@pytest.mark.parametrize(("tilt", "flicker"), [(0.1, 0), (0.02, 0.15)])
@pytest.mark.parametrize("metres", [1.5, 3, 5])
def test_a_wall_in_steps_of_disparity_is_one_plane(metres, tilt, flicker):
    disparity = (1 - tilt * ACROSS + tilt / 3 * DOWN) / metres
    depth = np.rint(1000 / (0.0029 * np.rint(disparity / 0.0029 + flicker * noise())))
    assert np.mean(planes_in(depth) == 1) > 0.97


@pytest.mark.parametrize(
    ("ids", "step"), [(1 + (abs(ACROSS) < 0.15) * (ROWS > 100), 30), (1 + COLUMNS // 100, 100)]
)
def test_clean_steps_that_face_the_camera_are_not_taken_for_those_of_disparity(ids, step):
    found = ranges.found(planes_in(2000 + step * ids), ids)
    assert (found.covering, found.planes) == (1, found.true_planes)


@pytest.mark.parametrize("sensor", ["stereo", "laser"])
def test_the_viewpoint_is_found_in_any_frame_of_reference(sensor):
    depth, camera, _ = rooms.room(sensor, 0)
    points = nodes.to_points(Depth.from_array(depth), **camera)
    xyz = np.where(points.valid, points.data, np.nan).astype(np.float64).transpose(1, 2, 0)
    place = np.array([500_000, 4_500_000, 300])
    moved = Depth.from_array(xyz @ Rotation.from_rotvec([1, 2, 0.5]).as_matrix() + place)
    *viewpoint, w = nodes.measure_sensor(nodes.to_points(moved)).viewpoint
    assert w == 1
    assert np.linalg.norm(np.add(viewpoint, moved.origin) - place) < 0.03


def test_a_stated_sensor_takes_the_place_of_the_measured_one():
    @flowseg.node
    def coarse_sensor(points: flowseg.values.Points) -> flowseg.values.Sensor:
        return nodes.measure_sensor(points).replace(grain=50.0)

    depth = 2000 + 10 * (abs(ACROSS) < 0.02)
    pipeline = flowseg.load("planes").set("points", fx=rooms.FOCAL)
    for each, count in ((pipeline, 3), (pipeline.swap("sensor", coarse_sensor), 1)):
        assert len(each.run(depth=depth, cache=False)["planes"]) == count
