"""tune, evaluate and best_level, on a pipeline whose best settings are known."""

import json
import threading
from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
import scipy

import flowseg
from flowseg.errors import CancelledError, InputError, PipelineError, UsageError
from flowseg.graph.engine import executor as engine
from flowseg.studies.statistics import Measure, holm
from flowseg.values import Image, Lab, Labels
from tests.helpers import read_csv, read_json

RAMP = np.broadcast_to(np.arange(0, 250, 5, dtype=np.uint8)[None, :, None], (8, 50, 3))


@flowseg.node
def scale_lightness(
    lab: Lab, *, gain: Annotated[float, flowseg.Useful(0.5, 2, log=True)] = 1.0
) -> Lab:
    return lab.with_data(lab.data * np.float32(gain))


@flowseg.node
def cut_lightness(
    lab: Lab,
    *,
    level: Annotated[float, flowseg.Useful(5, 200, log=True)] = 20.0,
    idle: Annotated[int, flowseg.Useful(0, 9)] = 0,
    fails_over: float = 1000.0,
) -> Labels:
    if level > fails_over:
        raise ValueError("too high")
    return Labels(1 + (lab.data[0] > level))


def pipeline(**settings):
    return (
        flowseg.Pipeline({"image": Image})
        .add("lab", "to_lab", image="image")
        .add("scale", scale_lightness, lab="lab")
        .add("cut", cut_lightness, lab="scale", **settings)
        .output(labels="cut")
    )


def pictures(*columns, rows=8):
    """Ramps whose truths part at these columns. Column 25 has a lightness of 52."""
    truths = [np.broadcast_to(1 + (np.arange(50) >= column), (rows, 50)) for column in columns]
    return {"images": [RAMP[:rows] + np.uint8(i) for i in range(len(columns))], "truth": truths}


def study(**keys):
    usual = {"pipeline": pipeline(), "search": {"cut.level": "auto", "cut.idle": "auto"}}
    data = pictures(25, 24, 26, 25) | {"choose_on": pictures(25, 26, 24, rows=7)}
    return usual | data | {"objective": "covering", "trials": 30} | keys


@pytest.fixture
def calls(monkeypatch):
    counted, invoke = Counter(), engine.invoke

    def counting(task, *arguments):
        counted[task.label] += 1
        return invoke(task, *arguments)

    monkeypatch.setattr(engine, "invoke", counting)
    return counted


@pytest.mark.parametrize("sampler", ["tpe", "cma"])
def test_it_finds_the_level_and_says_what_mattered(sampler, browse):
    findings = flowseg.tune(study(sampler=sampler, trials=40), "out", jobs=1)
    assert flowseg.load("out/best.yaml").spec.steps["cut"].settings["level"] == pytest.approx(
        52, abs=4
    )
    assert findings.gain.low > 0
    assert findings.verdict.endswith("The gain holds.")
    assert next(iter(findings.history.importances)) == "cut.level"
    assert [int(row["trial"]) for row in read_csv("out/trials.csv")] == list(range(41))
    page = browse("out/report.html")
    assert page.inner_text("#verdict") == findings.verdict
    assert page.locator("#settings tbody tr").count() == 2


def test_the_search_sees_only_its_own_pictures_and_a_gain_that_does_not_hold_is_told():
    findings = flowseg.tune(study(**pictures(9, 10, 10)), "out", jobs=1)
    usual = flowseg.tune(study(), "other", jobs=1).history
    assert [trial[:2] for trial in findings.history.trials] == [trial[:2] for trial in usual.trials]
    assert findings.gain.high < 0
    assert findings.verdict.endswith("does not hold.")


def test_seeds_decide_the_trials_and_workers_do_not():
    runs = [
        flowseg.tune(study(seed=seed, trials=20), f"out{index}", jobs=jobs).history.trials
        for index, (seed, jobs) in enumerate([(0, 1), (0, 2), (1, 1)])
    ]
    first, in_workers, reseeded = ([trial[:2] for trial in trials] for trials in runs)
    assert first == in_workers != reseeded


def test_unchanged_stages_run_once_and_trials_are_not_stored(calls):
    flowseg.tune(study(), "out", jobs=1, cache="cache")
    assert calls["scale"] == 7
    assert calls["cut"] >= 3 * 25
    assert len([path for path in Path("cache").rglob("*") if path.is_file()]) < 150


def test_it_resumes_where_it_stopped(calls):
    whole = flowseg.tune(study(), "whole", jobs=1, cache=False).history
    in_all, stop = calls.pop("cut"), threading.Event()

    class Stopper(flowseg.Observer):
        def started(self, node):
            if calls["cut"] > 0.6 * in_all:
                stop.set()

    with pytest.raises(CancelledError):
        flowseg.tune(study(), "out", jobs=1, cache=False, observer=Stopper(), cancel=stop)
    calls.clear()
    resumed = flowseg.tune(study(), "out", jobs=1, cache=False).history
    assert [trial[:2] for trial in resumed.trials] == [trial[:2] for trial in whole.trials]
    assert calls["cut"] < 0.55 * in_all


def test_failing_trials_are_recorded_and_nodes_can_be_choices():
    search = {"cut.level": "auto", "scale": ["keep", "skip"], "scale.gain": [1.0, 1.1]}
    findings = flowseg.tune(study(pipeline=pipeline(fails_over=70.0), search=search), "out", jobs=1)
    rows = read_csv("out/trials.csv")
    assert all(bool(row["error"]) == (float(row["search:cut.level"]) > 70) for row in rows)
    assert 0 < findings.history.failures < 30
    assert {row["search:scale"] for row in rows} == {"keep", "skip"}
    assert findings.gain.low > 0


def test_a_baseline_that_is_best_stays():
    exact = study(pipeline=pipeline(level=52.0), choose_on=pictures(25, rows=7), trials=5)
    findings = flowseg.tune(exact, "out", jobs=1)
    assert "beat the baseline" in findings.verdict
    assert flowseg.load("out/best.yaml").spec.steps["cut"].settings["level"] == 52


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"search": {"cut.levle": "auto"}}, "Did you mean"),
        ({"search": {"cut.fails_over": "auto"}}, "no useful range"),
        ({"search": {"cut.idle": {"low": 0.5, "high": 3}}}, "legal values"),
        ({"search": {"cut.level": {"low": 9, "high": 3}}}, "lower number"),
        ({"search": {"cut.level": {"low": 9}}}, "high"),
        ({"search": {"cut.level": ["high"]}}, "level"),
        ({"search": {"scale": "auto"}}, "for settings"),
        ({"objective": "coverage"}, "not a score"),
        ({"vary": {"scale": ["skip"]}}, "one pipeline"),
    ],
)
def test_mistakes_are_found_before_anything_runs(keys, cause):
    with pytest.raises(PipelineError, match=cause):
        flowseg.load_study(study(**keys))


def test_each_command_names_the_other_and_what_it_lacks():
    for run, keys, cause in [
        (flowseg.ablate, {}, "flowseg tune"),
        (flowseg.tune, {"search": {}}, "flowseg ablate"),
        (flowseg.tune, {"choose_on": None}, "choose_on"),
    ]:
        with pytest.raises(UsageError, match=cause):
            run(study(**keys), "out")
    assert not Path("out").exists()


def test_at_its_own_level_a_shift_of_scale_costs_nothing():
    varied = study(search={}, vary={"scale.gain": [0.5, 2.0]}, pipeline=pipeline(level=52.0))
    fixed = flowseg.ablate(varied, "fixed", jobs=1).summary
    fair = flowseg.ablate(varied | {"best_level": "cut.level"}, "fair", jobs=1).summary
    assert fixed["covering_difference"].min() < -0.3
    assert fair["covering_difference"].min() > -0.08
    assert np.sort(fair["level"]) == pytest.approx([26, 52, 104], rel=0.08)
    assert Path("fixed/summary.tex").read_text().count("* &") == 2
    assert (fixed["covering_p_holm"] < 0.05).sum() == 2


def test_p_values_are_the_paired_t_tests_and_holms_steps():
    values = np.random.default_rng(0).normal(size=(2, 9))
    found = Measure(values, np.ones_like(values)).difference([(1, 0)])
    assert found.p == pytest.approx(scipy.stats.ttest_rel(*values).pvalue)
    adjusted = holm(np.array([0.01, np.nan, 0.04, 0.03, 0.005, 0.6]))
    assert adjusted == pytest.approx([0.04, np.nan, 0.09, 0.09, 0.025, 0.6], nan_ok=True)


def test_evaluate_gives_a_studys_means_and_writes_nothing():
    data, both = pictures(25, 10), {"low": pipeline(), "high": pipeline(level=52.0)}
    before = set(Path().rglob("*"))
    table = flowseg.evaluate(both, data["images"], data["truth"], scores=["covering", "vi"])
    each = flowseg.evaluate(both, data["images"], data["truth"], scores="vi", by_image=True)
    assert set(Path().rglob("*")) == before
    frame = table.to_pandas().set_index("pipeline")
    assert frame["vi"].to_dict() == pytest.approx(
        each.to_pandas().groupby("pipeline")["vi"].mean().to_dict()
    )
    (row,) = flowseg.ablate({"pipeline": both["high"]} | data, "out").summary.rows()
    assert frame.loc["high", "covering"] == row["covering"]


def test_evaluate_gives_no_means_for_what_fails_and_raises_if_all_do():
    data, failing = pictures(25), pipeline(fails_over=1.0)
    table = flowseg.evaluate([pipeline(), failing], data["images"], data["truth"])
    assert table["failed"].tolist() == [0, 1]
    assert np.isnan(table["covering"]).tolist() == [False, True]
    with pytest.raises(InputError, match="too high"):
        flowseg.evaluate(failing, data["images"], data["truth"])


def test_the_gain_in_one_score_is_its_difference_however_unequal_the_pictures():
    data = pictures(25, 24, 26)
    data["images"][0], data["truth"][0] = (np.repeat(data[key][0], 40, axis=0) for key in data)
    findings = flowseg.tune(study(**data, trials=10), "out", jobs=1)
    assert findings.gain == pytest.approx(findings.against_baseline(1, 0))
    assert findings.gain.low > 0


def test_no_gain_is_claimed_on_the_pictures_that_chose_it():
    findings = flowseg.tune(study(choose_on=pictures(25, 24, 26, 25), trials=10), "out", jobs=1)
    assert "holds" not in findings.verdict
    assert findings.shared_pictures == 4


def test_a_best_trial_that_fails_on_the_other_pictures_is_not_the_best():
    @flowseg.node
    def picky(lab: Lab, *, level: Annotated[float, flowseg.Useful(30, 70)] = 20.0) -> Labels:
        assert level == 20 or lab.shape[0] == 7
        return cut_lightness(lab, level=level)

    searched = study(pipeline=pipeline().swap("cut", picky), search={"cut.level": "auto"}, trials=5)
    findings = flowseg.tune(searched, "out", jobs=1)
    assert (findings.best_index, "failed on" in findings.verdict) == (0, True)


def test_a_folder_without_the_new_keys_is_of_another_study_and_its_users_files_stay():
    plain = study(search={}, objective=None, vary={"scale.gain": [2.0]})
    Path("out").mkdir()
    Path("out/trials.csv").write_text("mine")
    flowseg.ablate(plain, "out", jobs=1)
    record = read_json("out/study.json")
    for key in ("search", "best_level", "objective"):
        del record[key]
    Path("out/study.json").write_text(json.dumps(record))
    Path("out/.flowseg-written").unlink()
    with pytest.raises(UsageError, match="another study"):
        flowseg.ablate(plain | {"best_level": "cut.level"}, "out", jobs=1)
    flowseg.ablate(plain, "out", jobs=1)
    assert Path("out/trials.csv").read_text() == "mine"
