import csv
import io
import json
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import scipy
import tifffile
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.color import rgb2lab

import flowseg
from flowseg.base import srgb
from flowseg.values import Features, Samples, Seeds

ROOT = Path(__file__).parent.parent
COFFEE = ROOT / "examples/coffee.jpg"
RED, GREEN, BLUE = (220, 30, 40), (30, 170, 60), (30, 60, 220)
YELLOW = (240, 220, 30)
BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def marked(names):
    """As parameters. Those that need the learned extra say so in their names."""
    return [pytest.param(name, marks=[pytest.mark.learned] * ("learned" in name)) for name in names]


def coffee(step=1):
    return np.asarray(PIL.Image.open(COFFEE))[::step, ::step]


def stripes(*colours, width=12, height=20):
    return np.array([colours], np.uint8).repeat(width, axis=1).repeat(height, axis=0)


def noisy(picture, sigma, seed=0):
    noise = np.random.default_rng(seed).normal(0, sigma, picture.shape)
    return np.clip(np.rint(picture + noise), 0, 255).astype(np.uint8)


def nearer(picture, one, other):
    """Where a picture of 0..255 is nearer in CIELAB to one colour than to the other."""
    lab, sides = rgb2lab(picture / 255), rgb2lab(np.uint8([one, other]))
    return np.linalg.norm(lab - sides[0], axis=2) < np.linalg.norm(lab - sides[1], axis=2)


def resaved(picture):
    file = io.BytesIO()
    PIL.Image.fromarray(picture).save(file, "JPEG", quality=90)
    return np.asarray(PIL.Image.open(file))


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(np.asarray(pixels)).save(path, **options)
    return Path(path)


def png_chunk(kind, content):
    checked = kind + content
    return struct.pack(">I", len(content)) + checked + struct.pack(">I", zlib.crc32(checked))


def save_png(path, pixels, before=b"", after=b""):
    """At any depth, with chunks before and after the pixels."""
    plain = bytes(imagecodecs.png_encode(pixels))
    Path(path).write_bytes(plain[:33] + before + plain[33:-12] + after + plain[-12:])
    return Path(path)


def save_tiff(path, pixels, **options):
    if np.ndim(pixels) == 3 and np.shape(pixels)[2] >= 3:
        options.setdefault("photometric", "rgb")
    tifffile.imwrite(path, pixels, **options)
    return Path(path)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def segment(pipeline, image, **inputs):
    return np.asarray(flowseg.load(pipeline).run(image=image, cache=False, **inputs)["labels"])


def samples_of(points, counts=None, resolution=1e-3):
    points = np.asarray(points, float)
    size = points.shape[1]
    counts = np.ones(len(points)) if counts is None else counts
    return Samples(points, counts, tuple("uvwxyz"[:size]), (resolution,) * size)


def features_of(data, mask=None, resolution=1.0):
    return Features(data, tuple("uvwxyz"[: len(data)]), (resolution,) * len(data), mask)


def same_partition(one, other):
    pairs = np.unique(np.stack([np.ravel(one), np.ravel(other)]), axis=1)
    return pairs.shape[1] == len(np.unique(one)) == len(np.unique(other))


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_json(path):
    return json.loads(Path(path).read_text())


def computed(result):
    return [name for name, record in result.nodes.items() if record.status == "computed"]


def python(*arguments, **options):
    """Run another interpreter, which must succeed, and give what it printed."""
    ran = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def specimen(cast=(1, 1, 1)):
    picture = np.full((60, 80, 3), 225, np.uint8)
    picture[20:50, 20:70] = RED
    picture[30:40, 40:50] = 225
    picture[3:9, 3:9] = 120
    return srgb.encode(srgb.decode(picture / 255) * cast)


def blobs(seed, channels):
    random = np.random.default_rng(seed)
    centres = random.uniform(-8, 8, (4, channels))
    spread = random.uniform(0.5, 3, (4, 1, channels))
    points = (centres[:, None] + spread * random.normal(size=(4, 150, channels))).reshape(600, -1)
    samples = samples_of(points.astype(np.float32), random.integers(1, 9, 600))
    return samples, Seeds(samples.points[::150], np.ones(4), samples.channels)


def pieces_by_scipy(ids):
    return sum((scipy.ndimage.label(ids == k)[0] + 1000 * k) * (ids == k) for k in range(1, 4))


planes = arrays(
    np.float32,
    st.tuples(st.integers(1, 4), st.integers(1, 12), st.integers(1, 12)),
    elements=st.floats(-100, 100, width=32),
)


seeds = st.integers(0, 9999)


class Listener(flowseg.Observer):
    def __init__(self):
        self.heard = []

    def planned(self, subject, nodes):
        self.heard.append(("planned", subject, nodes))

    def started(self, node):
        self.heard.append(("started", node))

    def noted(self, node, text):
        self.heard.append(("noted", node, text))

    def finished(self, node, record):
        self.heard.append(("finished", node, record.status))

    def failed(self, node, record):
        self.heard.append(("failed", node, record.reason))
