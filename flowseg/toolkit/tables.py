"""Columns that several tables have. An id that no pixel has gets blank cells."""

from typing import Any

import numpy as np

from flowseg.base import srgb
from flowseg.base.arrays import Doubles, Integers
from flowseg.toolkit.pixels import class_means
from flowseg.values import Features, Lab, Labels


def colour_columns(lab: Lab, labels: Labels, ids: Integers) -> dict[str, Any]:
    means, spreads = _means_and_spreads(lab, labels, ids)
    codes = np.where(np.isnan(spreads), "", srgb.hex_codes(np.nan_to_num(means)))
    return dict(zip(lab.channels, means.round(3).T)) | {"hex": codes, "spread": spreads.round(3)}


def band_columns(bands: Features, labels: Labels, ids: Integers) -> dict[str, Any]:
    means, _ = _means_and_spreads(bands, labels, ids)
    return {f"mean_{name}": column for name, column in zip(bands.channels, means.T)}


def _means_and_spreads(
    features: Features, labels: Labels, ids: Integers
) -> tuple[Doubles, Doubles]:
    counts, means, spreads = class_means(features, labels)
    places = ids * (ids <= labels.highest)
    blank = np.where((places > 0) & (counts[places] > 0), 0, np.nan)
    return means[places] + blank[:, None], spreads[places] + blank
