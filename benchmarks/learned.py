"""regions-learned: its scores, its time beside its backbone's, its memory, and small things."""

import io
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw

import flowseg
from benchmarks.measuring import ROOT, decode, large_path, ms, print_table, python, timed, val_paths
from benchmarks.scaling import PEAK
from flowseg import nodes
from flowseg.files import read_truth
from flowseg.values import Hierarchy, Image, Labels, Truth

QUICK = 400
BEYOND_THE_MODEL = f"""{PEAK}
pipeline = flowseg.load("regions-learned")
pipeline.run(image=numpy.zeros((9, 9, 3), "u1"), cache=False)
open("/proc/self/clear_refs", "w").write("5")  # forget the peak of loading
before = peak()
pipeline.run(image=sys.argv[1], cache=False)
print(peak() - before)
"""
VIVID = [(255, 0, 255), (0, 90, 255), (250, 230, 0), (230, 20, 20)]


def _variants() -> dict[str, Any]:
    usual = flowseg.load("regions-learned")
    return {
        "`regions`": flowseg.load("regions"),
        f"`regions-learned`, `backbone.patches={QUICK}`": usual.set("backbone", patches=QUICK),
        "`regions-learned`": usual,
    }


def scores(data: Path) -> None:
    truths, names = data / "bsds500/groundTruth/val", ["covering", "pri", "vi"]
    found = flowseg.evaluate(_variants(), val_paths(data), truths, scores=names)
    rows = [[row["pipeline"], *(f"{row[name]:.3f}" for name in names)] for row in found.rows()]
    people = np.mean([_people(read_truth(path)) for path in sorted(truths.glob("*.mat"))], axis=0)
    rows.append(["Each person against the others", *(f"{score:.3f}" for score in people)])
    print_table(["Method", "covering", "PRI", "VI"], rows)


def _people(truth: Truth) -> Any:
    found = []
    for index, own in enumerate(truth.ids):
        overlaps = nodes.overlaps(Labels(own + 1), Truth(np.delete(truth.ids, index, axis=0)))
        found.append([score(overlaps).value for score in (nodes.covering, nodes.pri, nodes.vi)])
    return np.mean(found, axis=0)


def costs(data: Path) -> None:
    sets = {"val": val_paths(data)[::4], "8 MP": [large_path(data)] * 5}
    rows = [
        [name, size, *_times(pipeline, list(map(decode, paths)))]
        for size, paths in sets.items()
        for name, pipeline in list(_variants().items())[1:]
    ]
    print_table(["Pipeline", "Pictures", "ms", "of which the backbone", "ratio"], rows)
    extra = int(python("-c", BEYOND_THE_MODEL, large_path(data)))
    print_table(["At 8 MP", "peak MB beyond the model"], [["`regions-learned`", extra // 10**6]])


def _times(pipeline: Any, pictures: list[Any]) -> list[str]:
    runs: list[Any] = []

    def run(picture: Any) -> None:
        runs.append(pipeline.run(image=picture, cache=False).nodes)

    wholes = [timed(run, picture) for picture in [pictures[0], *pictures]][1:]
    whole, backbone = median(wholes), median(each["backbone"].seconds for each in runs[1:])
    return [ms(whole), ms(backbone), f"{whole / backbone:.2f}"]


def best_overlap(hierarchy: Hierarchy, thing: Any) -> float:
    """The highest intersection over union of any region at any level."""
    areas = np.bincount(hierarchy.ids.ravel())
    inside = np.bincount(hierarchy.ids[thing], minlength=len(areas))
    size = int(thing.sum())
    best = (inside / (areas + size - inside)).max()
    for kept, gone in hierarchy.merges.tolist():
        areas[kept] += areas[gone]
        inside[kept] += inside[gone]
        best = max(best, inside[kept] / (areas[kept] + size - inside[kept]))
    return float(best)


def planted_overlaps(pipeline: Any, picture: Any, widths: Sequence[int], seed: int) -> list[float]:
    """Paint a row of vivid discs on a photograph, and give the best overlap of each."""
    random, painted, discs = np.random.default_rng(seed), picture.copy(), []
    height, width, _ = picture.shape
    rows, columns = np.ogrid[:height, :width]
    for index, across in enumerate(widths):
        y, x = random.uniform(0.1, 0.9), (index + random.uniform(0.3, 0.7)) / len(widths)
        discs.append(np.hypot(rows - y * height, columns - x * width) < across / 2)
        painted[discs[-1]] = VIVID[random.integers(len(VIVID))]
    hierarchy = pipeline.run(image=painted, keep=["hierarchy"], cache=False)["hierarchy"]
    return [best_overlap(hierarchy, disc) for disc in discs]


def small_things(data: Path) -> None:
    widths, rows = (3, 4, 6, 8, 10), []
    for name in ("regions", "regions-learned"):
        pipeline, pictures = flowseg.load(name), enumerate(map(decode, val_paths(data)[::2]))
        found = [planted_overlaps(pipeline, picture, widths, seed) for seed, picture in pictures]
        rows.append([f"`{name}`", *(f"{x:.0%}" for x in np.greater_equal(found, 0.7).mean(axis=0))])
    print_table(["Discs that are a region, by width", *(f"{each} px" for each in widths)], rows)


def picture(data: Path) -> None:
    """Draws docs/pictures/learned.jpg, from the bundled photographs."""
    sheet = PIL.Image.new("RGB", (3 * 484, 2 * 324 + 24), "white")
    for column, (name, pipeline) in enumerate(_variants().items()):
        PIL.ImageDraw.Draw(sheet).text((484 * column, 3), name.replace("`", ""), 0, font_size=16)
        for row, file in enumerate(("coffee.jpg", "chelsea.jpg")):
            small = PIL.Image.open(ROOT / "examples" / file).resize((480, 320))
            labels = pipeline.run(image=small, cache=False)["labels"]
            both = nodes.preview(Image(np.asarray(small)), labels, style="borders").png()
            panel = PIL.Image.open(io.BytesIO(both)).crop((0, 0, 480, 320))
            sheet.paste(panel, (484 * column, 24 + 324 * row))
    sheet.save(ROOT / "docs/pictures/learned.jpg", quality=88)
