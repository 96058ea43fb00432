"""NumPy's .npy and .npz."""

import zipfile
from typing import BinaryIO, cast

from numpy.lib import format as npy

from flowseg.files.raw import Header, PageChooser, Raw, picture_shape


def open_numpy(file: BinaryIO, choose: PageChooser) -> Header:
    if file.read(2) == b"PK":
        archive = zipfile.ZipFile(file)
        names = ["xyz.npy"] if "xyz.npy" in archive.namelist() else archive.namelist()
        file = cast(BinaryIO, archive.open(names[choose(len(names))]))
    else:
        choose(1)
    file.seek(0)
    is_short = npy.read_magic(file) == (1, 0)
    shape = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(file)[0]
    rows, columns, _ = picture_shape(shape)
    file.seek(0)
    return Header(rows * columns, lambda: Raw.of_array(npy.read_array(file)))
