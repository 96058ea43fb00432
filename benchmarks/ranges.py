"""`planes` on the two labelled range scenes, scored on their labelled pixels."""

from pathlib import Path

import numpy as np

import flowseg
from benchmarks.measuring import decode, print_table
from flowseg import nodes
from flowseg.values import Truth


def planes(data: Path) -> None:
    icl, synpeb = data / "range/icl_nuim", np.load(data / "range/synpeb/test_500.npz")
    camera = {"fx": 481.2, "fy": 480, "cx": 319.5, "cy": 239.5, "depth_scale": 0.0002}
    scenes = {
        "ICL-NUIM": (icl / "depth.png", camera, decode(icl / "labels.png"), 1),
        "SynPEB": (synpeb["xyz"], {}, synpeb["labels"], 10),
    }
    rows = []
    for name, (depth, settings, true, first_plane) in scenes.items():
        labels = (
            flowseg.load("planes").set("points", **settings).run(depth=depth, cache=False)["labels"]
        )
        overlaps = nodes.overlaps(labels, Truth(true[None], true >= first_plane))
        (table,) = overlaps.tables
        larger = np.maximum(table.label_sizes, table.region_sizes)
        found = np.count_nonzero((table.pixels >= 0.8 * larger) & (table.labels > 0))
        rows.append(
            [name, f"{nodes.covering(overlaps).value:.3f}", f"{found} of {len(set(table.rows))}"]
        )
    print_table(["Scene", "covering", "planes found"], rows)
