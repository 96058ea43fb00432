import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import flowseg
from flowseg.errors import UsageError
from tests.helpers import BLUE, GREEN, RED, WHITE, coffee, noisy, read_csv, read_json, save, stripes


def tree(folder):
    return sorted(
        path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file()
    )


def colours(folder):
    return [row["hex"] for row in read_csv(f"{folder}/classes.csv")]


def run(pictures, output="out", **options):
    return flowseg.run_batch("kotera", pictures, output, **options)


def test_files_folders_and_patterns():
    for name in (
        "a/one.png",
        "a/deep/two.JPG",
        "a/.hidden/no.png",
        "a/._no.png",
        "b/three.png",
        "b/no.bmp",
        "[x].png",
    ):
        save(name, stripes(RED))
    Path("a/Thumbs.db").write_text("no")
    batch = run(["a", "b/*.png", "a/one.png", "[x].png"])
    assert [each.folder.name for each in batch] == ["one", "two", "three", "[x]"]


def test_a_bad_file_is_reported_and_the_rest_go_on(cli):
    save("in/a.png", stripes(RED))
    save("in/c.png", stripes(RED, BLUE, BLUE))
    Path("in/b.png").touch()
    ran = cli("run", "kotera", "in", "-o", "out")
    assert (ran.status, ran.err) == (1, f"{Path('in/b.png')}: the file is empty.\n")
    assert [
        (row["folder"], row["status"], row["pixels"]) for row in read_csv("out/summary.csv")
    ] == [
        ("a", "done", "240"),
        ("", "failed", ""),
        ("c", "done", "480"),
        ("c", "done", "240"),
    ]


def test_inputs_that_share_a_stem_keep_their_own_results_across_runs():
    paths = [
        save("a/x.png", stripes(RED)),
        save("b/x.png", stripes(BLUE)),
        save("b/X.bmp", stripes(GREEN)),
    ]
    paths.append(save("b/x-2.png", stripes(WHITE)))
    first = {each.picture: each.folder for each in run(paths)}
    assert len({folder.name.lower() for folder in first.values()}) == 4
    for path in reversed(paths):
        assert run(path)[0].folder == first[path]
    assert run(save("c/x.png", stripes(RED, BLUE)))[0].folder not in first.values()
    assert [colours(folder) for folder in first.values()] == [
        ["#dc1e28"],
        ["#1e3cdc"],
        ["#1eaa3c"],
        ["#ffffff"],
    ]


def test_a_picture_that_has_moved_keeps_its_folder():
    run(save("a/x.png", stripes(RED)))
    shutil.move("a", "b")
    assert run("b")[0].folder.name == "x"


@pytest.mark.parametrize("output", ["in", "in/out"])
def test_results_are_never_read_as_input(output):
    save("in/a.png", stripes(RED))
    for pictures in ("in", "in", "in/**/*.png"):
        assert len(run(pictures, output)) == 1
    with pytest.raises(UsageError, match="no pictures"):
        run(f"{output}/a/preview.png", output)


def test_results_in_another_folder_among_the_pictures_are_not_read_either():
    save("in/a.png", stripes(RED))
    run("in", "in/first")
    assert len(run("in", "in/second")) == 1


def test_no_input_or_strangers_file_is_overwritten():
    picture = save("out/labels/labels.png", stripes(RED))
    before = picture.read_bytes()
    assert "not flowseg's to replace" in run(picture)[0].error
    assert picture.read_bytes() == before
    Path("summary.csv").write_text("mine")
    with pytest.raises(UsageError, match="not flowseg's to replace"):
        run(picture, ".")


def test_a_rerun_leaves_nothing_stale_and_keeps_the_users_notes():
    picture = save("a.png", stripes(RED, BLUE))
    run(picture, keep=["lab"], export=["masks"])
    Path("out/a/notes.txt").write_text("mine")
    run(picture)
    assert tree("out/a") == ["classes.csv", "labels.png", "notes.txt", "preview.png", "run.json"]


def test_masks_are_paired_by_name_and_masked_pixels_are_counted_apart(cli):
    picture = stripes(RED, BLUE, BLUE, GREEN, width=10, height=10)
    for name, width in {"a": 30, "b": 10, "c": None}.items():
        save(f"in/{name}.bmp", picture)
        if width:
            save(f"in/masks/{name}.png", np.broadcast_to(np.arange(40) < width, (10, 40)))
    ran = cli("run", "kotera", "in", "--input", "mask=in/masks", "--pixels-per-mm", 5, "-o", "out")
    assert 'no file named "c"' in ran.err
    rows = [
        [row[key] for key in ("folder", "share", "mm2", "masked_pixels", "rejected_pixels")]
        for row in read_csv("out/summary.csv")
    ]
    assert rows[:3] == [
        ["a", "0.6666666667", "8", "100", "0"],
        ["a", "0.3333333333", "4", "100", "0"],
        ["b", "1", "4", "300", "0"],
    ]


def test_an_edited_mask_is_no_stale_hit_and_a_wrong_size_is_named():
    picture = save("a.png", stripes(RED, BLUE))
    for width, expected in [(12, 1), (24, 2)]:
        run(
            picture,
            inputs={"mask": save("mask.png", np.broadcast_to(np.arange(24) < width, (20, 24)))},
        )
        assert len(colours("out/a")) == expected
    assert (
        "mask.png is 5×5, not 24×20"
        in run(picture, inputs={"mask": save("mask.png", np.ones((5, 5), bool))})[0].error
    )


def test_parallel_results_equal_serial_ones():
    for index in range(5):
        save(f"in/{index}.png", coffee(4)[index * 10 :])
    run("in", "serial", jobs=1, cache=False)
    run("in", "parallel", jobs=2, cache=False)
    for name in tree("serial"):
        if not name.endswith("run.json"):
            assert Path("serial", name).read_bytes() == Path("parallel", name).read_bytes()


# Closed to any other session than the test's. A file as the gate would make it uncacheable.
GATE = """
import os, time, flowseg
from flowseg.values import Labels
@flowseg.node
def gate(labels: Labels) -> Labels:
    while labels.shape[0] > 3 and os.getsid(0) != {session}:
        time.sleep(0.01)
    return labels
"""


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_leaves_whole_results_and_a_rerun_resumes(cli, jobs):
    for height in range(1, 7):
        save(f"in/{height}.png", stripes(RED, BLUE, height=height))
    Path("gate.py").write_text(GATE.format(session=os.getsid(0)))
    command = [
        "run",
        "kotera",
        "in",
        "-o",
        "out",
        "--plugin",
        "gate.py",
        "--swap",
        "labels=gate",
        "--no-cache",
        f"-j{jobs}",
    ]
    process = subprocess.Popen(
        [sys.executable, "-m", "flowseg", *command],
        start_new_session=True,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("out/3").exists() and process.poll() is None:
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=60)[1]  # with the gate still closed
    assert process.returncode == 130
    whole = [
        f"{n}/{name}"
        for n in "123"
        for name in ("classes.csv", "labels.png", "preview.png", "run.json")
    ]
    assert tree("out") == [".flowseg-journal", *whole]

    save("in/2.png", stripes(GREEN, height=2))
    untouched = read_json("out/1/run.json")
    assert cli(*command[:-1]).status == 0
    assert read_json("out/1/run.json") == untouched
    assert colours("out/2") == ["#1eaa3c"]
    assert len(read_csv("out/summary.csv")) == 11


def test_the_contact_sheet_shows_the_doubtful_first_and_names_as_text(browse):
    for index in range(5):
        save(f"{index} #&%é.png", stripes(RED, BLUE))
    save("=odd<b>.png", noisy(stripes(RED, BLUE), 25))
    Path("z.png").touch()
    run(".")
    page = browse("out/contact-sheet.html")
    assert page.locator("figcaption b").all_inner_texts()[:2] == ["z.png", "=odd<b>.png"]
    page.wait_for_function("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("img").count() == 6
    assert "'=odd<b>.png" in [row["picture"] for row in read_csv("out/summary.csv")]


def test_a_picture_never_gets_anothers_mask_or_itself():
    for name in ("in/a/1.png", "in/b/1.png", "masks/a/1.png"):
        save(name, stripes(RED))
    assert [bool(each.error) for each in run("in", inputs={"mask": "masks"})] == [False, True]
    for mask in ("in/a", ""):
        with pytest.raises(UsageError):
            run("in/a/1.png", inputs={"mask": mask})


def test_the_mask_goes_to_the_picture_and_a_map_of_objects_is_a_mask():
    two = flowseg.Pipeline({"other": "Image"}).extend({"inputs": {"image": "Image"}})
    two = (
        two.add("a", "kotera", image="image")
        .add("b", "to_lab", image="other")
        .output(labels="a", b="b")
    )
    ids = save("ids.png", np.broadcast_to(np.arange(12, dtype=np.uint8), (20, 12)))
    inputs = {"other": save("other.png", stripes(BLUE)), "mask": ids}
    (finished,) = flowseg.run_batch(two, save("a.png", stripes(RED)), "out", inputs=inputs)
    assert finished.record()["pixels"]["masked"] == 20


def test_linked_folders_are_followed_once():
    save("elsewhere/a.png", stripes(RED))
    Path("in").mkdir()
    Path("in/day").symlink_to(Path("elsewhere").absolute())
    Path("in/again").symlink_to(Path("in").absolute())
    assert len(run("in")) == 1


def test_results_of_other_pictures_under_other_settings_are_kept_and_pointed_out(caplog):
    run([save("a.png", stripes(RED)), save("b.png", stripes(RED))])
    run("a.png")
    assert "older results" not in caplog.text
    run("a.png", pixels_per_mm=2)
    assert "not in summary.csv: b" in caplog.text
    assert Path("out/b/labels.png").exists()
