"""The slips of a first hour each get their cause, and lose nothing."""

from pathlib import Path

import numpy as np
import pytest

import flowseg
from tests.helpers import BLUE, GREEN, RED, contents, read_json, save, stripes


@pytest.fixture(autouse=True)
def files(isolated):
    save("photos/a.png", stripes(RED, GREEN, BLUE))
    Path("study.yaml").write_text("pipeline: kotera\nscenes: 2\nvary: {bayes: [skip]}")
    Path("mine.yaml").write_text("extends: kotera")
    Path("model.json").write_text('{"format": 1, "classes": [{"name": "leaf", "colour": "green"}]}')


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("run photos/a.png kotera", "as in: flowseg run colours photos/a.png"),
        ("run photos", "as in: flowseg run colours photos"),
        ("run study.yaml photos", "this is a study"),
        ("run model.json photos", "this is a model"),
        ("ablate mine.yaml", "this is a pipeline"),
        ("check kotera --set min_distance=9", "Did you mean seeds.min_distance?"),
        ("check kotera --set merge_peaks.min_distance=9", 'Did you mean "seeds"'),
        ("run kotera photos --keep parzen_density", 'Did you mean "density"'),
        ("check kotera --swap density=kmeans", "particle_density, parzen_density"),
        ("fit regions photos -o new.json", "labels come from a Mixture"),
        ("fit kotera photos -o model.json", "classes that were named"),
        ("cache prune --size 500", "as in 500MB"),
        ("cache prune --size 1.5", "as in 1.5MB"),
    ],
)
def test_a_wrong_command_gets_short_advice_and_changes_nothing(cli, command, advice):
    before = contents(".")
    ran = cli(*command.split())
    assert ran.status == 2
    assert advice in ran.err
    assert len(ran.err.splitlines()) <= 2
    assert contents(".") == before


@pytest.mark.parametrize("command", ["run", "run kotera", "fit kotera photos", "score a", "ablate"])
def test_a_missing_argument_is_named(cli, command):
    ran = cli(*command.split())
    assert ran.status == 2
    assert "Error: Missing" in ran.err


def test_a_misspelt_input_leaves_the_last_batch_as_it_was(cli):
    assert "3 classes" in cli("run", "kotera", "photos", "-o", "out").out
    before, ran = contents("out"), cli("run", "kotera", "fotos", "-o", "out")
    assert (ran.status, ran.err) == (1, "fotos: no such file or folder.\n")
    assert contents("out") == before


def test_an_input_without_pictures_is_pointed_out(cli, caplog):
    cli("run", "kotera", "photos", "-o", "out")
    assert cli("run", "kotera", "photos", "out").status == 0
    assert "no pictures in out" in caplog.text


def test_a_model_that_nobody_edited_may_be_fitted_again(cli):
    cli("fit", "kotera", "photos", "-o", "new.json")
    assert cli("fit", "kotera", "photos", "-o", "new.json", "--max-distance", 9).status == 0
    assert read_json("new.json")["max_distance"] == 9


def test_ctrl_c_says_how_to_go_on(cli, monkeypatch):
    def interrupted(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("flowseg.run_batch", interrupted)
    ran = cli("run", "kotera", "photos")
    assert ran.status == 130
    assert "same command" in ran.err


def test_a_pipelines_settings_are_listed_as_set_takes_them(cli):
    settings = [line.strip() for line in cli("nodes", "kotera").out.splitlines() if line[0] == " "]
    assert "samples.cell=2.0" in settings
    assert cli("check", "kotera", *(f"--set={setting}" for setting in settings)).status == 0


def test_reports_can_be_kept_in_python_and_go_by_label():
    picture = stripes(RED, BLUE, BLUE, GREEN, GREEN, GREEN)
    result = flowseg.load("kotera").run(image=picture, keep=["classes", "preview"])
    labels = result["labels"]
    for row in result["classes"].rows():
        (colour,) = np.unique(picture[labels == row["label"]], axis=0)
        assert row["hex"] == f"#{colour.tobytes().hex()}"
        assert (labels != row["label"]).sum() == labels.ids.size - row["pixels"]
    assert len(result["classes"]) == 3
    assert result["preview"].png().startswith(b"\x89PNG")
    with pytest.raises(KeyError, match='Did you mean "labels"'):
        result["label"]


def test_the_class_table_is_kept_though_a_node_has_its_name():
    result = flowseg.load("jseg").run(image=stripes(RED, BLUE), keep=["classes"])
    assert result["classes"]["pixels"].sum() == 480


def test_arrays_score_as_their_files_do():
    labels, truth = np.random.default_rng(0).integers(1, 4, (2, 9, 12), np.uint8)
    from_files = flowseg.score(save("l.png", labels), save("t.png", truth)).overall
    assert flowseg.score(labels, truth).overall == from_files
    assert flowseg.score(flowseg.values.Labels(labels), "t.png").overall == from_files
    assert flowseg.score("l.png", flowseg.values.Labels(truth)).overall == from_files


def test_a_node_called_on_a_bare_array_names_the_type_that_it_takes():
    with pytest.raises(flowseg.errors.UsageError, match="Image, not ndarray"):
        flowseg.nodes.to_lab(stripes(RED))
