"""Results are never lost or mixed."""

import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import flowseg
from flowseg.errors import InputError, UsageError
from flowseg.files import ownership, read_model, write_model
from flowseg.values import Model
from tests.helpers import BLUE, GREEN, RED, contents, read_csv, read_json, save, stripes

STUDY = {"pipeline": "kotera", "images": "in", "truth": "truths", "vary": {"bayes": ["skip"]}}


@pytest.fixture(autouse=True)
def pictures(isolated):
    for name, colours in {"a": (RED, BLUE), "b": (RED, GREEN)}.items():
        save(f"in/{name}.png", stripes(*colours))
        save(f"truths/{name}.png", stripes(*colours))


def run(pictures="in", **options):
    return flowseg.run_batch("kotera", pictures, "out", **options)


def test_a_failed_rerun_keeps_the_earlier_results_outside_the_summary(caplog):
    run()
    before, table = contents("out/b"), Path("out/summary.csv").read_bytes()
    Path("in/b.png").write_text("spoilt")
    run(export=["masks"])
    assert contents("out/b") == before
    assert [(row["folder"], row["status"]) for row in read_csv("out/summary.csv")][-1] == (
        "",
        "failed",
    )
    assert "failed this time. They stay, but are not in summary.csv: b" in caplog.text
    run()
    assert [path.read_bytes() for path in Path("out").glob("summary.earlier-*")] == [table]


def test_a_disk_that_fills_during_a_rerun_takes_nothing_away(monkeypatch):
    run()
    before, add = contents("out/a"), ownership.Stage.add

    def failing(stage, name, pieces):
        if name == "preview.png":
            raise OSError(errno.ENOSPC, "No space left on device")
        add(stage, name, pieces)

    monkeypatch.setattr(ownership.Stage, "add", failing)
    assert "No space left" in run(pixels_per_mm=2)[0].error
    assert contents("out/a") == before


def test_a_run_that_cannot_start_leaves_the_summary():
    run()
    before = contents("out")
    with pytest.raises(UsageError, match="No Dask scheduler"):
        run(scheduler="nonsense://")
    assert contents("out") == before


def test_a_second_run_into_a_folder_in_use_is_refused():
    def intrude(finished):
        for second in (run, lambda: flowseg.ablate(STUDY, "out")):
            with pytest.raises(UsageError, match="Another run is writing"):
                second()

    assert len(run(on_finished=intrude)) == len(run()) == 2


WRITERS = {
    "out/summary.csv": run,
    "out/contact-sheet.html": run,
    "out/best.yaml": lambda: flowseg.ablate(STUDY, "out"),
    "out/summary.tex": lambda: flowseg.ablate(STUDY, "out"),
    "out/study.json": lambda: flowseg.ablate(STUDY, "out"),
    "out/fitted.json": lambda: flowseg.fit("kotera", "in", "out/fitted.json"),
    "out/written.json": lambda: write_model(flowseg.fit("kotera", "in").model, "out/written.json"),
    "out/scores.csv": lambda: flowseg.score("in", "truths", output="out/scores.csv"),
    "out/mine.yaml": lambda: flowseg.load("kotera").save("out/mine.yaml"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_written_again_until_the_user_changes_it(name):
    WRITERS[name]()
    save("in/a.png", stripes(GREEN, BLUE))
    WRITERS[name]()
    assert not list(Path("out").glob("*earlier*"))
    with Path(name).open("a") as file:
        file.write("\n")
    before = contents("out")
    with pytest.raises(UsageError, match=f"{name} has been changed"):
        WRITERS[name]()
    assert contents("out") == before


@pytest.mark.parametrize("name", WRITERS)
def test_a_strangers_file_stays(name):
    Path("out").mkdir()
    Path(name).write_text('{"classes": [{"colour": "red"}]}')
    before = contents("out")
    with pytest.raises(UsageError, match="not flowseg's to replace"):
        WRITERS[name]()
    assert contents("out") == before


@pytest.mark.parametrize("name", ["labels.png", "mask-1.png", "run.json"])
def test_a_picture_whose_result_was_changed_fails_alone(name):
    run(export=["masks"])
    path = Path("out/a", name)
    is_record = name == "run.json"
    path.write_bytes(json.dumps(read_json(path) | {"note": 1}).encode() if is_record else b"mine")
    before = contents("out/a")
    assert [each.error and "has been changed" in each.error for each in run()] == [True, None]
    assert contents("out/a") == before


def test_a_folder_that_was_copied_is_still_ours():
    run()
    flowseg.ablate(STUDY, "study")
    for name in ("in", "truths", "out", "study"):
        shutil.copytree(name, f"copy/{name}", copy_function=shutil.copyfile)
    assert not any(each.error for each in flowseg.run_batch("regions", "copy/in", "copy/out"))
    flowseg.ablate(STUDY | {"images": "copy/in", "truth": "copy/truths"}, "copy/study")


def test_summaries_without_digests_are_known_by_their_marks():
    run()
    Path("out", ownership.LEDGER).unlink()
    run(pixels_per_mm=2)
    assert "mm2" in read_csv("out/summary.csv")[0]


def test_overwriting_can_be_asked_for_and_named_classes_outlive_a_refit():
    model = flowseg.fit("kotera", "in", "m.json").model
    write_model(model.renamed({1: "wing"}), "m.json")
    write_model(model.renamed({1: "leaf"}), "m.json")
    with pytest.raises(UsageError, match="classes that were named"):
        write_model(model, "m.json")
    write_model(model, "m.json", overwrite=True)
    assert read_model("m.json") == model


@pytest.mark.parametrize(
    "other",
    [{"vary": {}}, {"images": "in/a.png"}, {"truth": "in"}, {"scores": ["vi"]}, {"repeats": 2}],
    ids=lambda other: next(iter(other)),
)
def test_another_study_or_a_batch_does_not_replace_a_study(other):
    flowseg.ablate(STUDY, "out")
    before = contents("out")
    with pytest.raises(UsageError, match="another study"):
        flowseg.ablate(STUDY | other, "out")
    with pytest.raises(UsageError, match="not flowseg's to replace"):
        run()
    assert contents("out") == before


def test_a_study_may_gain_pictures_but_keeps_what_it_no_longer_measures():
    for images in (["in/a.png"], ["in/a.png", "in/b.png"]):
        flowseg.ablate(STUDY | {"images": images}, "grown")
    assert not list(Path("grown").glob("*earlier*"))
    flowseg.ablate(STUDY, "out")
    before = Path("out/results.csv").read_bytes()
    Path("in/b.png").unlink()
    flowseg.ablate(STUDY, "out")
    assert Path("out/results.earlier-1.csv").read_bytes() == before


def test_a_study_that_measured_nothing_may_be_mended_in_place():
    Path("none").mkdir()
    assert flowseg.ablate(STUDY | {"truth": "none"}, "out").failures == 4
    assert flowseg.ablate(STUDY, "out").failures == 0


@pytest.mark.parametrize("name", ["out/best.yaml", "out/fitted.json", "out/scores.csv"])
def test_a_rerun_with_failures_sets_the_earlier_result_aside_once(name, caplog):
    WRITERS[name]()
    path, before = Path(name), contents("out")
    Path("in/b.png").write_text("spoilt")
    for _ in range(2):
        WRITERS[name]()
    (earlier,) = Path("out").glob(f"{path.stem}.earlier-*")
    assert earlier.read_bytes() == before[path]
    assert str(earlier) in caplog.text


def test_a_rerun_in_which_everything_fails_changes_no_result():
    for name in ("out/best.yaml", "out/fitted.json", "out/scores.csv"):
        WRITERS[name]()
    before = contents("out")
    for name in "ab":
        Path(f"in/{name}.png").write_text("spoilt")
    for name in ("out/best.yaml", "out/fitted.json"):
        with pytest.raises(InputError, match="it holds text"):
            WRITERS[name]()
    assert len(WRITERS["out/scores.csv"]().errors) == 2
    assert before.items() <= contents("out").items()


def changed_model():
    write_model(Model.from_colours({"blue": BLUE, "red": RED}), "m.json")
    return {}


CHANGES = {
    "a model's file": changed_model,
    "a model in memory": lambda: {"inputs": {"model": Model.from_colours({"green": GREEN})}},
    "a mask": lambda: save("masks/b.png", np.eye(20, 24, dtype=bool)) and {},
    "no mask": lambda: {"inputs": {"model": "m.json"}},
    "what masks keep": lambda: {"mask_keeps": "zero"},
    "the depth": lambda: {"bits": 12},
}


@pytest.mark.parametrize("change", CHANGES)
def test_results_left_from_other_inputs_are_pointed_out(change, caplog):
    write_model(Model.from_colours({"red": RED, "blue": BLUE}), "m.json")
    for name in "ab":
        save(f"masks/{name}.png", np.ones((20, 24), bool))
    options = {"inputs": {"model": "m.json", "mask": "masks"}}
    for pictures in ("in", "in/a.png"):
        flowseg.run_batch("apply-model", pictures, "out", **options)
    assert "older results" not in caplog.text
    flowseg.run_batch("apply-model", "in/a.png", "out", **options | CHANGES[change]())
    assert "not in summary.csv: b" in caplog.text
