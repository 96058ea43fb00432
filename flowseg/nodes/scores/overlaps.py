import numpy as np

from flowseg.graph.node import node
from flowseg.values import Labels, Overlaps, Truth


@node
def overlaps(labels: Labels, truth: Truth) -> Overlaps:
    """Count the pixels that each label shares with each true region. Label 0 counts as a label."""
    labels.require_same_size(truth)
    scored = slice(None) if truth.mask is None else truth.mask.ravel()
    found = labels.ids.ravel()[scored]
    if not found.size:
        return Overlaps(np.zeros((0, 4), np.int64))
    truths = truth.ids.reshape(len(truth.ids), -1)[:, scored]
    # Runs of pixels that are alike in all of them are far fewer than pixels.
    changes = (found[1:] != found[:-1]) | (truths[:, 1:] != truths[:, :-1]).any(axis=0)
    starts = np.flatnonzero(np.concatenate([[True], changes]))
    runs, lengths = found[starts].astype(np.int64), np.diff(starts, append=found.size).astype(float)
    entries = []
    for index, true in enumerate(truths.take(starts, axis=1)):
        base = int(true.max()) + 1
        keys = runs * base + true
        if keys.max() < 100_000:
            pixels = np.bincount(keys, lengths)
            keys = np.flatnonzero(pixels)
            pixels = pixels[keys]
        else:
            keys, places = np.unique(keys, return_inverse=True)
            pixels = np.bincount(places, lengths)
        entries.append(np.column_stack([np.full(len(keys), index), *np.divmod(keys, base), pixels]))
    return Overlaps(np.concatenate(entries))
