"""How time and peak memory grow. Each case runs in a process of its own, on Linux."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image

from benchmarks.measuring import decode, large_path, print_table, python, val_paths

PEAK = """
import sys, re, time, json, numpy, PIL.Image, flowseg
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
TWO_SIZES = f"""{PEAK}
pipeline, pictures, seconds = flowseg.load(sys.argv[1]), list(map(numpy.load, sys.argv[2:])), []
for picture in pictures * 6:
    started = time.perf_counter()
    pipeline.run(image=picture, cache=False)
    seconds.append(time.perf_counter() - started)
medians = numpy.median(numpy.reshape(seconds, (-1, 2))[1:], axis=0)
print(json.dumps([*medians, peak() / picture[..., 0].size]))
"""
MANY_PICTURES = f"""{PEAK}
def run(folder):
    if sys.argv[3] == "run":
        flowseg.run_batch("kotera", folder, folder + "-out", cache=False, jobs=1)
    elif sys.argv[3] == "fit":
        flowseg.fit("kotera", folder, cache=False, jobs=1)
    else:
        study = dict(pipeline="kotera", images=folder, vary=dict(bayes=["skip"]))
        flowseg.ablate(study, folder + "-study", cache=False, jobs=1)
run(sys.argv[1])
started = time.perf_counter()
run(sys.argv[2])
print(json.dumps([time.perf_counter() - started, peak()]))
"""


def image_size(data: Path) -> None:
    """The 80 MP picture is the 8 MP one enlarged. Memory is the whole process's, input included."""
    rows = []
    with TemporaryDirectory() as folder:
        picture = PIL.Image.open(large_path(data))
        np.save(f"{folder}/8.npy", picture)
        np.save(f"{folder}/80.npy", picture.resize((10_322, 7_741), PIL.Image.Resampling.BICUBIC))
        for name in ("colours", "kotera", "ichimura-full", "regions"):
            files = f"{folder}/8.npy", f"{folder}/80.npy"
            small, large, memory = json.loads(python("-c", TWO_SIZES, name, *files))
            times = f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}×"
            rows.append([f"`{name}`", *times, f"{memory:.0f}"])
    print_table(["Pipeline", "8 MP, s", "80 MP, s", "growth", "peak bytes a pixel at 80 MP"], rows)


def batch_length(data: Path) -> None:
    pictures, rows = list(map(decode, val_paths(data))), []
    with TemporaryDirectory() as folder:
        for count in (2, 200, 2000):
            Path(folder, str(count)).mkdir()
            for index in range(count):
                crop = pictures[index % len(pictures)][index // len(pictures) :: 3, ::3]
                PIL.Image.fromarray(crop).save(f"{folder}/{count}/{index}.jpg")
        for command in ("run", "fit", "ablate"):
            few, many = (
                json.loads(python("-c", MANY_PICTURES, f"{folder}/2", f"{folder}/{count}", command))
                for count in (200, 2000)
            )
            rows.append(
                [
                    f"`{command}`",
                    f"{many[0] / few[0]:.1f}×",
                    f"{few[1] / 1e6:.0f}",
                    f"{many[1] / 1e6:.0f}",
                ]
            )
    print_table(["Command", "time, 2,000 / 200 pictures", "peak MB, 200", "peak MB, 2,000"], rows)
