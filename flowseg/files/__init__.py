"""Reading pictures and writing results."""

from flowseg.files.file import File
from flowseg.files.model_files import read_model, write_model
from flowseg.files.reading import (
    read_bands,
    read_depth,
    read_examples,
    read_image,
    read_labels,
    read_mask,
    read_truth,
)

__all__ = [
    "File",
    "read_bands",
    "read_depth",
    "read_examples",
    "read_image",
    "read_labels",
    "read_mask",
    "read_model",
    "read_truth",
    "write_model",
]
