from pathlib import Path

import numpy as np

import flowseg
from flowseg.values import Truth
from tests.helpers import BLUE, RED, read_csv, save, stripes


def test_the_berkeley_reference_gets_its_published_figures(data, cli):
    ran = cli("score", data / "bsds500/reference", data / "bsds500/groundTruth/val")
    assert ran.out.split()[:6] == ["covering", "0.585323", "pri", "0.791792", "vi", "1.740341"]


def test_files_are_paired_by_name_and_a_missing_truth_is_reported(cli):
    for name in ("found/a.png", "true/a.tif", "found/b.png"):
        save(name, np.uint8([[1, 1, 2, 2]]))
    ran = cli("score", "found", "true", "-o", "scores.csv")
    assert ran.status == 1
    assert "Scored 1 of 2" in ran.out
    assert 'no file named "b"' in ran.err
    assert [(row["file"], row["pri"]) for row in read_csv("scores.csv")] == [
        (str(Path("found/a.png")), "1")
    ]


def test_a_label_can_be_ignored():
    found, true = (
        save("a.png", np.uint8([[1, 1, 2, 2]])),
        save("b.png", np.uint8([[1, 255, 255, 2]])),
    )
    assert flowseg.score(found, true).overall["covering"] < 1
    assert flowseg.score(found, true, ignore=255).overall["covering"] == 1


def test_the_output_of_a_run_can_be_scored(cli):
    cli("run", "kotera", save("flag.v2.png", stripes(RED, BLUE)), "-o", "out")
    save("true/flag.v2.png", stripes(RED, BLUE))
    found = flowseg.score("out", "true")
    assert (found.overall["covering"], found.errors) == (1, [])


def test_results_are_paired_by_their_pictures_and_no_other_file_is_overwritten(cli):
    for folder, colours in {"a": (RED, BLUE), "b": (RED, RED)}.items():
        save(f"in/{folder}/1.png", stripes(*colours))
        save(f"true/{folder}/1.png", stripes(*colours))
    cli("run", "kotera", "in", "-o", "out")
    assert flowseg.score("out", "true").by_file["covering"].tolist() == [1, 1]
    assert flowseg.score("out", "true", scores=["class_count"]).overall == {"class_count": 1.5}
    assert cli("score", "out", "true", "-o", "true/a/1.png").status == 2


def test_a_truth_whose_array_was_rewritten_is_scored_as_it_is_now():
    ids = (np.arange(40, dtype=np.int32) // 20 + 1)[None].repeat(40, axis=0)
    labels, truth = ids.copy(), Truth(ids[None])
    assert flowseg.score(labels, truth).overall["boundary_f"] == 1
    ids[:, :30] = 1
    assert flowseg.score(labels, truth).overall["boundary_f"] == 0
