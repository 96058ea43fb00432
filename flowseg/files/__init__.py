"""Reading pictures and writing results."""

from flowseg.files.file import File
from flowseg.files.reading import read_image, read_labels, read_mask

__all__ = ["File", "read_image", "read_labels", "read_mask"]
