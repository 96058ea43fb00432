import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import flowseg
from flowseg.compose.catalogue import STUDIES
from flowseg.errors import PipelineError, UsageError
from flowseg.graph.engine import executor as engine
from flowseg.studies import ablation as running
from flowseg.studies.generated import generated_scene
from flowseg.values import Labels, Mixture, Score
from tests.helpers import marked, read_csv, read_json, save

VARY = {"density": ["parzen_density", "particle_density"], "seeds.min_distance": [10, 20, 30]}


def study(**keys):
    return {"pipeline": "kotera", "scenes": 3, "vary": VARY} | keys


def names(**keys):
    return [variant.name for variant in flowseg.load_study(study(**keys)).variants]


def write_scenes(folder, *stems):
    for seed, stem in enumerate(stems):
        image, truth = generated_scene(seed)
        save(f"{folder}/images/{stem}.png", image.pixels)
        save(f"{folder}/truth/{stem}.png", truth.ids[0].astype(np.uint8))


@pytest.fixture
def executions(monkeypatch):
    counts, invoke = Counter(), engine.invoke

    def counted(task, *rest):
        counts[task.node.name] += 1
        return invoke(task, *rest)

    monkeypatch.setattr(engine, "invoke", counted)
    return counts


def without_time(path):
    return [{k: v for k, v in row.items() if "seconds" not in k} for row in read_csv(path)]


def test_ways_to_combine():
    near, far, particle = (
        "seeds.min_distance=10",
        "seeds.min_distance=30",
        "density=particle_density",
    )
    assert names() == ["baseline", near, far, f"{particle}, {near}", particle, f"{particle}, {far}"]
    assert names(combine="one-at-a-time") == ["baseline", particle, near, far]
    assert names(exclude=[{"density": "particle_density"}]) == ["baseline", near, far]
    listed = [{"density": "particle_density", "seeds.min_distance": 30}]
    assert names(variants=listed) == ["baseline", f"{particle}, {far}"]


def test_each_kind_of_level():
    kotera = flowseg.load("kotera")
    vary = {
        "bayes": ["skip"],
        "seeds": [{"use": "box_seeds", "with": {"count": 3}}],
        "plane": {"2-D": {"nodes": {"samples": {"with": {"channels": ["a", "b"]}}}}},
    }
    loaded = flowseg.load_study(
        study(vary=vary, pipeline=["kotera", "hybrid"], combine="one-at-a-time")
    )
    assert {variant.name: variant.pipeline for variant in loaded.variants} == {
        "baseline": kotera,
        "pipeline=hybrid": flowseg.load("hybrid"),
        "bayes=skip": kotera.skip("bayes"),
        "seeds=box_seeds(count=3)": kotera.swap("seeds", "box_seeds", count=3),
        "plane=2-D": kotera.set("samples", channels=["a", "b"]),
    }


def test_levels_from_numpy_and_factors_in_an_inner_pipeline():
    for levels in (np.arange(10, 30, 10), list(np.arange(10, 30, 10)), range(10, 30, 10), (10, 20)):
        assert names(vary={"seeds.min_distance": levels}) == ["baseline", "seeds.min_distance=10"]
    inner = flowseg.Pipeline({"image": "Image"}).add("k", "kotera", image="image")
    outer = flowseg.Pipeline({"image": "Image"}).add("j", inner.output(labels="k"), image="image")
    keys = {"pipeline": outer.output(labels="j"), "vary": {"j.k.seeds.min_distance": [10]}}
    variant = flowseg.load_study(study(**keys)).variants[1]
    assert variant.pipeline.spec.steps["j/k/seeds"].settings == {"min_distance": 10}


def test_inferred_wiring_is_reported(cli, browse):
    Path("mine.py").write_text(
        "import flowseg\nfrom flowseg.values import Mixture, Score\n@flowseg.node\n"
        "def size(found: Mixture) -> Score: return Score(len(found))"
    )
    Path("s.yaml").write_text(
        "pipeline: regions\nscenes: 1\nvary: {grain: [edge_cue]}\nscores: [size]"
    )
    ran = cli("ablate", "s.yaml", "--plugin", "mine.py", "-o", "out")
    shown = browse("out/report.html").inner_text("#inferred")
    for text in (ran.err, shown, " ".join(read_json("out/study.json")["inferred"])):
        assert 'takes "edges" from "edges"' in text
        assert 'takes "found" from "kmeans"' in text


def test_all_variants_are_checked_before_any_runs(cli, executions):
    Path("mine.yaml").write_text(
        "pipeline: kotera\nscenes: 2\nvary:\n  density:\n    - parzen_density\n    - find_peaks\n"
        "  seeds.min_distance: [10, -1]\nexclude: [{densty: x}]\nrank_bye: pri\n"
    )
    ran = cli("ablate", "mine.yaml", "-o", "out")
    assert ran.status == 2
    for line in (6, 7, 8, 9):
        assert f"mine.yaml:{line}: " in ran.err
    assert not executions
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"vary": {f"seeds.x{n}": list(range(10)) for n in range(12)}}, "past the limit of 10,000"),
        ({"scores": ["coverng"]}, 'Did you mean "covering"'),
        ({"scores": ["pri"], "scenes": None}, "needs Overlaps"),
        ({"rank_by": "pir"}, "not scored"),
        ({"vary": {"bayes": "skip"}}, "has no levels"),
        ({"pipeline": None}, "Add pipeline"),
    ],
)
def test_mistakes(keys, message):
    with pytest.raises(PipelineError, match=message):
        flowseg.load_study(study(**keys))


@pytest.mark.parametrize("cache", [False, True])
def test_a_shared_stage_runs_once_for_each_image(executions, cache):
    flowseg.ablate(study(), "out", cache=cache, jobs=1)
    counted = [
        executions[name]
        for name in ("to_lab", "tabulate_interiors", "parzen_density", "find_peaks", "merge_peaks")
    ]
    assert counted == [3, 3, 3, 2 * 3, 6 * 3]


def test_a_dry_run_counts_variants_and_work(cli, executions):
    assert (
        "12 variants on 24 images.\n66 stages an image instead of 122"
        in cli("ablate", "demo", "--dry-run").out
    )
    assert not executions


def test_results_are_those_of_each_variant_alone():
    findings = flowseg.ablate(study(), "out", jobs=1)
    variants = {variant.name: variant.pipeline for variant in findings.study.variants}
    rows = read_csv("out/results.csv")
    assert len(rows) == 18
    for row in rows:
        image, truth = generated_scene(int(row["image"].split()[1]))
        labels = variants[row["variant"]].run(image=image, cache=False)["labels"]
        assert float(row["vi"]) == pytest.approx(
            flowseg.nodes.vi(flowseg.nodes.overlaps(labels, truth)).value
        )
    summary = read_csv("out/summary.csv")
    assert [float(row["covering"]) for row in summary] == sorted(
        (float(row["covering"]) for row in summary), reverse=True
    )
    assert flowseg.load("out/best.yaml") == variants[summary[0]["variant"]]
    assert r"density=particle\_density" in Path("out/summary.tex").read_text()


def test_time_is_what_a_variant_costs_alone_whatever_the_cache(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(engine, "perf_counter", lambda: next(ticks))
    monkeypatch.setattr(engine.startup, "perf_counter", lambda: 0)
    for _ in range(2):
        summary = flowseg.ablate(study(vary={"bayes": ["skip"]}), "out", jobs=1).summary
        assert dict(zip(summary["variant"], summary["seconds"])) == {
            "baseline": 11,
            "bayes=skip": 10,
        }


def test_parallel_results_equal_serial_ones():
    flowseg.ablate(study(), "serial", jobs=1, cache=False)
    flowseg.ablate(study(), "parallel", jobs=2, cache=False)
    assert without_time("serial/results.csv") == without_time("parallel/results.csv")


def test_an_interrupted_study_resumes(executions, monkeypatch):
    flowseg.ablate(study(), "whole", cache=False, jobs=1)
    write = running._rows

    def interrupted(loaded, name, image, result):
        if image == "scene 1":
            raise KeyboardInterrupt
        return write(loaded, name, image, result)

    for changes, images_left in [({}, 1), ({"vary": {"bayes": ["skip"]}}, 3)]:
        shutil.rmtree("out", ignore_errors=True)
        with monkeypatch.context() as patch:
            patch.setattr(running, "_rows", interrupted)
            with pytest.raises(KeyboardInterrupt):
                flowseg.ablate(study(**changes), "out", cache=False, jobs=1)
        assert not Path("out/results.csv").exists()
        executions.clear()
        flowseg.ablate(study(), "out", cache=False, jobs=1)
        assert executions["tabulate_interiors"] == images_left
        assert without_time("out/results.csv") == without_time("whole/results.csv")


def fussy(mixture: Mixture) -> Mixture:
    if len(mixture) % 2:
        raise ValueError("an odd number")
    return mixture


def test_a_failure_is_recorded_and_never_averaged_away():
    findings = flowseg.ablate(study(vary={"bayes": [flowseg.node(fussy)]}, scenes=6), "out", jobs=1)
    failed = [row for row in read_csv("out/results.csv") if row["status"] == "failed"]
    assert 0 < len(failed) < 6
    assert {(row["variant"], row["covering"]) for row in failed} == {("bayes=fussy", "")}
    assert 'node "bayes" (fussy) raised ValueError' in failed[0]["error"]
    last = read_csv("out/summary.csv")[-1]
    assert (last["rank"], last["failed"]) == ("", str(len(failed)))
    assert findings.best == flowseg.load("kotera")
    for text in (findings.caveats[0], Path("out/report.html").read_text()):
        assert f"bayes=fussy failed on {len(failed)} of 6 images" in text
    assert f"({len(failed)} failed)" in Path("out/summary.tex").read_text()


def test_the_command_line_replaces_the_data_and_reports_an_unreadable_image(cli):
    write_scenes("set", "a", "b")
    Path("set/images/b.png").write_text("no")
    ran = cli("ablate", "demo", "--images", "set/images", "--truth", "set/truth", "-j", 1)
    assert ran.status == 1
    assert "Every variant failed on 1 of 2 images" in ran.out
    assert "it holds text" in ran.err


def test_random_stages_repeat_over_seeds(executions):
    flowseg.ablate(study(vary={"seeds": ["kmeans_plus_plus"]}, repeats=4), "out", jobs=1)
    assert (executions["kmeans_plus_plus"], executions["merge_peaks"]) == (12, 3)
    spreads = {
        (r["variant"], float(r["covering_sd_over_seeds"]) > 0) for r in read_csv("out/results.csv")
    }
    assert ("seeds=kmeans_plus_plus", True) in spreads
    assert ("baseline", True) not in spreads


def test_the_best_is_chosen_on_one_set_and_reported_on_another():
    write_scenes("report", "a", "b")
    shutil.copytree("report", "choose")
    for name in "ab":  # here one class is right
        save(f"choose/truth/{name}.png", np.ones((120, 160), np.uint8))
    keys = {
        "vary": {"seeds.min_distance": [999]},
        "images": "report/images",
        "truth": "report/truth",
    }
    findings = flowseg.ablate(
        study(**keys, scenes=None, choose_on={"images": "choose/images", "truth": "choose/truth"}),
        "out",
    )
    assert findings.summary["variant"].tolist() == ["baseline", "seeds.min_distance=999"]
    assert findings.summary["best"].tolist() == [False, True]


def test_a_users_score_can_rank_and_lower_can_be_better():
    @flowseg.node
    def classes_in(labels: Labels, mixture: Mixture) -> Score:
        return Score(len(mixture), "lower")

    findings = flowseg.ablate(
        study(vary={"seeds.min_distance": [999]}, scores=["classes_in"]), "out"
    )
    assert findings.summary["classes_in"][0] == 1


def test_a_strangers_file_is_not_replaced():
    Path("results.csv").write_text("mine")
    with pytest.raises(UsageError, match="not flowseg's to replace"):
        flowseg.ablate(study(), ".")
    assert Path("results.csv").read_text() == "mine"


@pytest.mark.parametrize("name", marked(STUDIES))
def test_every_shipped_study_runs(name):
    write_scenes("set", "a")
    data = {"images": "set/images", "truth": "set/truth"}
    loaded = flowseg.load_study(name, **data, choose_on=data, trials=3)
    assert (flowseg.tune if loaded.search else flowseg.ablate)(loaded, "out", jobs=1).failures == 0


def test_the_report_in_a_browser_keeps_names_as_text(browse, monkeypatch):
    label, stem = "<img src=x onerror=alert(1)>", "=1+<b>x"
    write_scenes("set", stem, "plain")
    monkeypatch.chdir("set/images")
    vary = {"bayes": {label: "skip", "@keep": "keep"}, "density": ["particle_density"]}
    flowseg.ablate(study(vary=vary, scenes=None, images=".", truth="../truth"), "../out")
    row = read_csv("../out/results.csv")[0]
    assert (row["image"], row["factor:bayes"]) == (f"'{stem}.png", "'@keep")
    page = browse("../out/report.html")
    assert page.locator("#ranking tbody tr").count() == 3
    assert label in page.inner_text("#ranking")
    assert label in page.inner_text("#effects")
    assert f"{stem}.png" in page.locator("h3").all_inner_texts()
    assert [text.split()[0] for text in page.locator("#graph .marked").all_text_contents()] == [
        "density",
        "bayes",
    ]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")


def test_a_study_does_not_overwrite_the_pipeline_that_it_starts_from():
    flowseg.ablate(study(vary={}), "out")
    with pytest.raises(UsageError, match="is an input of this study"):
        flowseg.ablate(study(pipeline="out/best.yaml"), "out")


def test_repeats_count_on_from_a_varied_seed():
    vary = {"seeds": ["kmeans_plus_plus"], "seeds.seed": [0, 50]}
    base = flowseg.load("kotera").swap("seeds", "kmeans_plus_plus")
    tasks = flowseg.load_study(study(pipeline=base, vary=vary, repeats=2)).job.plan.tasks.values()
    assert [task.settings["seed"] for task in tasks if "seed" in task.settings] == [0, 1, 50, 51]


def test_a_fitted_model_can_be_studied(cli):
    write_scenes("set", "a")
    cli("fit", "ichimura", "set/images", "-o", "model.json")
    keys = {
        "pipeline": "apply-model",
        "inputs": {"model": "model.json"},
        "vary": {"labels.max_distance": [1]},
    }
    assert flowseg.ablate(study(**keys), "out", images="set/images").failures == 0
