import numpy as np
import pytest
import scipy.ndimage
import tifffile
from scipy.spatial.distance import cdist

import flowseg
from flowseg import nodes
from flowseg.errors import InputError
from flowseg.files import read_depth
from flowseg.values import Depth
from tests.helpers import coffee, read_csv, same_partition, save

ROWS, COLUMNS = np.indices((60, 80))


def run(name, depth, **camera):
    camera = camera or {"pixel_size": 1}
    return flowseg.load(name).set("points", **camera).run(depth=depth, cache=False, keep=["points"])


def frustum(noise, seed):
    """A truncated pyramid: four slopes and a flat top."""
    y, x = np.indices((200, 200)) - 99.5
    faces = np.stack([0.8 * x, -0.8 * x, 0.8 * y, -0.8 * y, np.full_like(x, 32)])
    depth = 500 + faces.max(axis=0) + np.random.default_rng(seed).normal(0, noise, x.shape)
    return depth, faces.argmax(axis=0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", [0.05, 0.2, 0.5])
def test_five_plane_directions_are_five_classes_with_their_creases_rejected(noise, seed):
    depth, faces = frustum(noise, seed)
    labels = np.asarray(run("ichimura-range", depth)["labels"])

    def near_a_crease(size):
        return scipy.ndimage.maximum_filter(faces, size) != scipy.ndimage.minimum_filter(
            faces, size
        )

    inside = ~near_a_crease(7)
    assert labels.max() == 5
    assert same_partition(labels[inside & (labels > 0)], faces[inside & (labels > 0)])
    assert (labels[near_a_crease(3)] == 0).mean() > 0.9
    assert (labels[inside] == 0).mean() < 0.1


@pytest.mark.parametrize("hole", [np.nan, np.inf, 0])
def test_holes_are_0_and_their_neighbours_keep_the_planes_normal(hole):
    depth = 100 + 0.5 * COLUMNS - 0.25 * ROWS
    holes = np.random.default_rng(0).random(depth.shape) < 0.1
    holes[20:30, 20:50] = True
    depth[holes] = hole
    normals = nodes.surface_normals(nodes.to_points(Depth.from_array(depth), pixel_size=1))
    expected = np.array([0.5, -0.25, -1]) / np.linalg.norm([0.5, 0.25, 1])
    assert cdist(normals.data[:, ~holes].T, [expected]).max() < 1e-4
    for name in ("ichimura-range", "planes"):
        assert (np.asarray(run(name, depth)["labels"]) == ~holes).all()


def test_a_pinhole_plane_has_its_equation_and_residual():
    normal, offset = np.array([0.36, -0.48, -0.8]), -2.0
    rays = np.stack([(COLUMNS - 30) / 90, (ROWS - 25) / 110, np.ones_like(ROWS)], axis=-1)
    depth = (offset + np.random.default_rng(0).normal(0, 0.002, ROWS.shape)) / (rays @ normal)
    result = run(
        "planes", np.uint16(np.rint(5000 * depth)), fx=90, fy=110, cx=30, cy=25, depth_scale=2e-4
    )
    (plane,) = result["planes"].rows()
    assert [plane[key] for key in ("nx", "ny", "nz", "d")] == pytest.approx(
        [*normal, offset], abs=1e-3
    )
    assert plane["residual"] == pytest.approx(0.002, rel=0.05)


def test_parallel_planes_are_parted_and_a_wall_behind_a_pole_is_not():
    depth = 300 + 0.2 * ROWS - 20.0 * (ROWS >= 30)
    pole = (ROWS < 30) & (abs(COLUMNS - 40) < 3)
    depth[pole] -= 60
    labels = np.asarray(
        run("planes", depth + np.random.default_rng(0).normal(0, 0.1, depth.shape))["labels"]
    )
    assert same_partition(labels[~pole], ROWS[~pole] >= 30)


def test_depth_files_and_xyz_give_the_same_planes(cli):
    depth = np.uint16(2000 + 3 * abs(COLUMNS - 40.5) + 0.5)
    tifffile.imwrite("float.tif", depth.astype(np.float32))
    np.save("xyz.npy", np.dstack([COLUMNS - 39.5, ROWS - 29.5, depth]))
    files = save("deep.png", depth), "float.tif", "xyz.npy"
    assert cli("run", "planes", *files, "--set", "points.pixel_size=1").status == 0
    tables = [read_csv(f"flowseg-out/{name}/planes.csv") for name in ("deep", "float", "xyz")]
    assert len(tables[0]) == 2
    assert tables[0] == tables[1] == tables[2]


@pytest.mark.parametrize("name", ["ichimura-range", "planes"])
def test_depth_without_its_view_is_refused_every_time_but_xyz_needs_none(cli, name):
    np.save("xyz.npy", np.dstack([COLUMNS, ROWS, 900.0 + ROWS]))
    for _ in range(2):
        ran = cli("run", name, save("deep.png", np.uint16(900 + ROWS)), "xyz.npy")
        assert (ran.status, ran.out[:6]) == (1, "1 of 2")
        assert "points.fx" in ran.err
        assert "pixel_size" in ran.err


def test_a_colour_picture_is_not_taken_for_depth():
    with pytest.raises(InputError, match=r"a\.png: this is a colour picture"):
        read_depth(save("a.png", coffee(8)))


@pytest.mark.parametrize("name", ["ichimura-range", "planes"])
@pytest.mark.parametrize("depth", [np.zeros((9, 9)), np.ones((1, 1)), np.ones((1, 9))])
def test_without_a_surface_everything_is_0(name, depth):
    assert not np.asarray(run(name, depth)["labels"]).any()
