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
    label_changes = found[1:] != found[:-1]
    entries = []
    for index, ids in enumerate(truth.ids):
        true = ids.ravel()[scored]
        # Runs of equal pairs are far fewer than pixels.
        starts = np.flatnonzero(np.concatenate([[True], label_changes | (true[1:] != true[:-1])]))
        base = int(true[starts].max()) + 1
        keys, lengths = (
            found[starts] * np.int64(base) + true[starts],
            np.diff(starts, append=true.size),
        )
        if keys.max() < 100_000:
            pixels = np.bincount(keys, lengths)
            keys = np.flatnonzero(pixels)
            pixels = pixels[keys]
        else:
            keys, places = np.unique(keys, return_inverse=True)
            pixels = np.bincount(places, lengths)
        entries.append(np.column_stack([np.full(len(keys), index), *np.divmod(keys, base), pixels]))
    return Overlaps(np.concatenate(entries))
