"""NumPy's .npy and .npz."""

import math
import zipfile
from typing import BinaryIO, cast

from numpy.lib import format as npy

from flowseg.files.cubes import Cube, CubeHeader
from flowseg.files.raw import Header, PageChooser, Raw, picture_shape


def open_numpy(file: BinaryIO, choose: PageChooser) -> Header:
    file, shape = _chosen_array(file, choose)
    rows, columns, _ = picture_shape(shape)
    return Header(rows * columns, lambda: Raw.of_array(npy.read_array(file)))


def open_numpy_bands(file: BinaryIO, choose: PageChooser, band_axis: str | None) -> CubeHeader:
    file, shape = _chosen_array(file, choose)
    return CubeHeader(math.prod(shape), lambda: Cube.of_array(npy.read_array(file), band_axis))


def _chosen_array(file: BinaryIO, choose: PageChooser) -> tuple[BinaryIO, tuple[int, ...]]:
    if file.read(2) == b"PK":
        archive = zipfile.ZipFile(file)
        names = ["xyz.npy"] if "xyz.npy" in archive.namelist() else archive.namelist()
        file = cast(BinaryIO, archive.open(names[choose(len(names))]))
    else:
        choose(1)
    file.seek(0)
    is_short = npy.read_magic(file) == (1, 0)
    shape = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(file)[0]
    file.seek(0)
    return file, shape
