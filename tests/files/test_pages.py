"""A file of several pictures gives the one asked for, or a refusal. Never a part in silence."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile

import flowseg
from flowseg.errors import InputError
from flowseg.files import File, read_image
from tests.helpers import BLUE, RED, read_csv, save, save_tiff, stripes

STACK = np.uint8([np.full((16, 24), level) for level in (10, 120, 240)])
FIRST, *OTHERS = map(PIL.Image.fromarray, STACK)


def netpbm(*pictures):
    Path("a.pgm").write_bytes(b"".join(pictures))


def in_subdirectories():
    with tifffile.TiffWriter("a.tif") as file:
        for plane, subifds in zip(STACK, (2, None, None)):
            file.write(plane, subifds=subifds, metadata=None)


def frames(suffix, **options):
    return lambda: FIRST.save(f"a.{suffix}", save_all=True, append_images=OTHERS, **options)


def tiff(**options):
    return lambda: tifffile.imwrite("a.tif", STACK, photometric="minisblack", **options)


STACKS = {
    "ImageJ behind one directory": tiff(imagej=True, truncate=True, metadata={"axes": "ZYX"}),
    "tifffile behind one directory": tiff(truncate=True),
    "ImageJ channels": tiff(imagej=True, metadata={"axes": "CYX"}),
    "OME": tiff(ome=True, metadata={"axes": "TYX"}),
    "a volume": tiff(volumetric=True, tile=(16, 16)),
    "subdirectories": in_subdirectories,
    "PGM": lambda: netpbm(*(b"P5 24 16 255\n" + plane.tobytes() + b"\n" for plane in STACK)),
    "PGM under one header": lambda: netpbm(b"P5 24 16 255\n", STACK.tobytes()),
    "PGM of several sizes": lambda: netpbm(
        *(b"P5 24 %d 255\n" % n + plane[:n].tobytes() for n, plane in zip((16, 1, 2), STACK))
    ),
    "plain PGM": lambda: netpbm(*(b"P2 2 1 255\n%d %d\n" % (n, n) for n in (10, 120, 240))),
    "npz": lambda: np.savez("a.npz", *STACK),
    "MPO": frames("mpo"),
    "APNG": frames("png"),
    "GIF": frames("gif"),
    "WebP": frames("webp", lossless=True),
    "AVIF": frames("avif", quality=100),
}


@pytest.mark.parametrize("kind", STACKS)
def test_each_page_or_a_refusal(kind):
    STACKS[kind]()
    (path,) = Path().glob("a.*")
    with pytest.raises(InputError, match=r"3 pages.*--page"):
        read_image(path)
    for page, level in enumerate((10, 120, 240), 1):
        assert np.abs(read_image(File(path, page)).pixels.astype(int) - level).max() <= 1


def test_a_jpegs_preview_is_no_page():
    FIRST.save("a.mpo", save_all=True, append_images=[OTHERS[0].resize((12, 8))])
    assert read_image("a.mpo").shape == (16, 24)


def raw_behind_a_thumbnail(**tags):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(stripes(RED), photometric="rgb", subfiletype=1, subifds=1, metadata=None, **tags)
        file.write(np.zeros((60, 90), np.uint16), photometric="cfa", metadata=None)
    return Path("a.tif").read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        raw_behind_a_thumbnail,
        lambda: save_tiff(
            "a.tif", stripes(RED), extratags=[(50706, "B", 4, (1, 4, 0, 0))]
        ).read_bytes(),
        lambda: b"II*\0\x10\0\0\0CR\x02\0" + bytes(99),
        lambda: b"\0\0\0\x18ftypcrx " + bytes(99),
        lambda: b"FUJIFILMCCD-RAW " + bytes(99),
        lambda: b"IIU\0" + bytes(99),
    ],
    ids=["NEF", "DNG", "CR2", "CR3", "RAF", "RW2"],
)
def test_camera_raw_is_refused(content):
    Path("photo").write_bytes(content())
    with pytest.raises(InputError, match="camera raw"):
        read_image("photo")


def test_the_picture_behind_a_thumbnail_is_read():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(STACK[0, :4], subfiletype=1, subifds=1, metadata=None)
        file.write(STACK[1], metadata=None)
    assert read_image("a.tif").shape == (16, 24)


@pytest.mark.parametrize("pictures", ["in", "in/**/*.png", "in/*"])
def test_thumbnail_and_archive_folders_are_skipped(pictures):
    for folder in (".", "@eaDir/a.png", "__MACOSX/in", "#recycle", "$RECYCLE.BIN"):
        save(f"in/{folder}/a.png", stripes(RED))
    assert [each.picture for each in flowseg.run_batch("kotera", pictures, "out")] == [
        Path("in/a.png")
    ]
    assert len(flowseg.run_batch("kotera", "in/#recycle", "out")) == 1


def test_every_command_takes_the_reading_options(cli):
    pages = np.uint16([stripes(RED, RED, RED), stripes(RED, BLUE, BLUE)]) * 16
    save_tiff("a.tif", pages, photometric="rgb")
    truth = np.uint8([np.ones((20, 36)), 1 + (pages[1, ..., 0] < 1000)])
    save_tiff("truth.tif", truth, photometric="minisblack")
    save("mask.png", np.broadcast_to(np.uint8(1 + (np.arange(20)[:, None] < 10)), (20, 36)))
    Path("study.yaml").write_text(
        "pipeline: kotera\nimages: a.tif\ntruth: truth.tif\ninputs: {mask: mask.png}\n"
        "scores: [purity, kept_share]\npage: 1"
    )
    reading = ["--page", 2, "--bits", 12, "--mask-keeps", 2, "--max-megapixels", 1]
    masked = ["kotera", "a.tif", "--input", "mask=mask.png", *reading]
    assert cli("run", *masked, "-o", "out").status == 0
    assert [row["pixels"] for row in read_csv("out/a/classes.csv")] == ["240", "120"]
    assert cli("fit", *masked, "-o", "model.json").out.startswith("2 classes")
    assert cli("ablate", "study.yaml", *reading, "-o", "study").status == 0
    assert [read_csv("study/summary.csv")[0][name] for name in ("purity", "kept_share")] == [
        "1",
        "0.5",
    ]
    assert "1.000000" in cli("score", "truth.tif", "truth.tif", *reading).out
    for command in (["ablate", "study.yaml"], ["score", "truth.tif", "truth.tif"]):
        assert "past the limit" in cli(*command, *reading[:-1], 1e-6).err
