import hashlib
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from tests.helpers import BLUE, COFFEE, RED, python, read_csv, read_json, save, segment, stripes


def statuses(folder):
    return {node["status"] for node in read_json(f"{folder}/run.json")["nodes"].values()}


def test_the_files_of_a_run(cli):
    picture = save("in/flag.png", stripes(RED, BLUE, BLUE, width=100, height=60))
    assert cli("run", "kotera", picture, "-o", "out").status == 0
    labels = PIL.Image.open("out/flag/labels.png")
    assert labels.mode == "I;16"
    assert (np.asarray(labels) == segment("kotera", picture)).all()
    rows = read_csv("out/flag/classes.csv")
    assert [(row["label"], row["pixels"], row["hex"]) for row in rows] == [
        ("1", "12000", "#1e3cdc"),
        ("2", "6000", "#dc1e28"),
    ]
    preview = np.asarray(PIL.Image.open("out/flag/preview.png"))
    assert (preview[:, :300] == preview[:, -300:]).all()
    record = read_json("out/flag/run.json")
    assert record["inputs"]["image"]["sha256"] == hashlib.sha256(picture.read_bytes()).hexdigest()
    assert record["pipeline"]["nodes"]["bayes"]["with"] == {
        "rounds": 6,
        "floor": 2,
        "keep_classes": False,
    }
    assert record["versions"]["numpy"] == np.__version__
    assert record["nodes"]["kmeans"]["seconds"] > 0


def test_statuses_follow_the_cache(cli):
    for options, expected in [((), "computed"), ((), "cached"), (("--no-cache",), "computed")]:
        cli("run", "kotera", COFFEE, *options)
        assert statuses("flowseg-out/coffee") == {expected}


def test_a_cached_run_and_help_do_not_start_numba(cli):
    cli("run", "kotera", COFFEE)
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules))\n"
    script += "import flowseg.cli; flowseg.cli.main()"
    assert "numba" not in python("-c", script, "run", "kotera", COFFEE).split()
    assert not {"numba", "numpy"} & set(python("-c", script, "--help").split())


def test_every_stage_can_be_kept(cli):
    stages = ["lab", "prefilter", "samples", "density", "peaks", "seeds", "bayes", "labels"]
    assert cli("run", "kotera", COFFEE, *(f"--keep={stage}" for stage in stages)).status == 0
    for name in [*stages[:-1], "labels-stage"]:
        assert np.asarray(PIL.Image.open(f"flowseg-out/coffee/{name}.png")).std() > 10
    density = np.asarray(PIL.Image.open("flowseg-out/coffee/density.png").convert("RGB"))
    for marker in [(255, 0, 0), (0, 128, 0)]:
        assert (density == marker).all(axis=2).sum() > 100


def test_everything_masked_gives_an_empty_table(cli):
    clear = save("clear.png", np.zeros((8, 8, 4), np.uint8))
    assert cli("run", "kotera", clear, "--keep", "density", "--keep", "bayes").status == 0
    assert read_csv("flowseg-out/clear/classes.csv") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["kotra"], 'Did you mean "kotera"?'),
        (["kotera", "--set", "density.bandwith=3"], 'Did you mean "bandwidth"?'),
        (["kotera", "--set", "densty.bandwidth=3"], 'Did you mean "density"?'),
        (["kotera", "--set", "density.bandwidth=1,5"], "with a point"),
        (["kotera", "--set", "bandwidth=3"], "NODE.SETTING=VALUE"),
        (["kotera", "--keep", "densty"], 'Did you mean "density"?'),
        (["kotera", "--skip", "classify"], "cannot be skipped"),
        (["kotera", "--swap", "densty=particle_density"], 'Did you mean "density"?'),
        (["kotera", "--input", "mask=nowhere"], "no such file"),
        (["kotera", "--plugin", "nowhere.py"], "cannot be read"),
    ],
)
def test_a_wrong_command_exits_2_before_any_work(cli, arguments, message):
    ran = cli("run", *arguments, COFFEE)
    assert ran.status == 2
    assert message in ran.err
    assert not Path("flowseg-out").exists()


def test_a_missing_picture_exits_1(cli):
    ran = cli("run", "kotera", "nothing.jpg")
    assert (ran.status, ran.err) == (1, "nothing.jpg: no such file or folder.\n")


def test_check_nodes_and_pipelines(cli):
    assert "is sound" in cli("check", "kotera").out
    assert "parzen_density" in cli("nodes").out
    assert "min_distance  20.0" in cli("nodes", "merge_peaks").out
    assert "kotera-paper" in cli("pipelines").out
    Path("copy.yaml").write_text(cli("pipelines", "kotera-2d").out)
    assert cli("check", "copy.yaml").status == 0


def test_output_is_utf_8_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "ΔE" in python("-m", "flowseg", "nodes", "merge_peaks", encoding="utf-8")
