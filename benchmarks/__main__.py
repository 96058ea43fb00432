"""python -m benchmarks DATA [SECTION...] prints Markdown tables. Run nothing else meanwhile."""

import argparse
import platform
from pathlib import Path

from benchmarks import (
    doors,
    editor,
    learned,
    leaves,
    overheads,
    picture,
    quality,
    ranges,
    released,
    research,
    scaling,
    speed,
    taught,
    things,
)
from flowseg.base import threads

SECTIONS = {
    "speed": speed.against_peers,
    "speed-others": speed.against_slower_peers,
    "doors": doors.doors,
    "release": released.against_the_release,
    "stages": speed.stages,
    "exactness": speed.exactness,
    "engine": overheads.engine_and_cache,
    "live": overheads.moving_a_setting,
    "editor": editor.moves,
    "editor-drags": editor.drags,
    "files": overheads.batches,
    "study": overheads.study,
    "size": scaling.image_size,
    "batch": scaling.batch_length,
    "quality": quality.compare,
    "berkeley": research.berkeley,
    "learned": learned.scores,
    "learned-costs": learned.costs,
    "learned-small": learned.small_things,
    "learned-picture": learned.picture,
    "tuning": research.tuning,
    "picture": picture.comparison,
    "rejection": quality.rejection,
    "leaves": leaves.leaves,
    "taught": taught.scores,
    "taught-costs": taught.costs,
    "objects": things.objects,
    "planes": ranges.planes,
    "frames": ranges.frames,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds bsds500, classic, large, leaves and range")
    parser.add_argument("sections", nargs="*", metavar="section", help=", ".join(SECTIONS))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}")
    print(f"{platform.machine()}, {threads.available()} cores, Python {platform.python_version()}")
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        SECTIONS[name](arguments.data.resolve())
