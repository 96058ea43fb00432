import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import flowseg
from flowseg.errors import InputError, UsageError
from flowseg.files import read_model, write_model
from flowseg.fitting.pooling import SamplePool
from flowseg.values import Model
from tests.helpers import (
    BLUE,
    GREEN,
    RED,
    WHITE,
    YELLOW,
    coffee,
    noisy,
    read_csv,
    read_json,
    samples_of,
    save,
    segment,
    specimen,
    stripes,
)


def apply(model, picture):
    return segment("apply-model", picture, model=model)


@pytest.mark.parametrize("pipeline", ["kotera", "kotera-2d", "kotera-paper", "ichimura", "hybrid"])
def test_a_class_is_the_same_colour_in_every_picture_and_absent_ones_show_0(cli, pipeline):
    save("in/a.png", stripes(RED, RED, RED, RED, BLUE))
    save("in/b.png", stripes(GREEN, BLUE, BLUE))
    assert cli("fit", pipeline, "in", "-o", "model.json").status == 0
    assert cli("run", "apply-model", "in", "--input", "model=model.json", "-o", "out").status == 0
    rows = read_csv("out/summary.csv")
    assert [row["name"] for row in rows] == ["class 1", "class 2", "class 3"] * 2
    assert [(row["pixels"], row["hex"]) for row in rows] == [
        *(("960", "#dc1e28"), ("240", "#1e3cdc"), ("0", "")),
        *(("0", ""), ("480", "#1e3cdc"), ("240", "#1eaa3c")),
    ]
    assert "NaN" not in Path("out/a/run.json").read_text()


@pytest.mark.parametrize("pipeline", ["kotera", "kotera-paper"])
def test_thin_stripes_measure_within_one_percent(pipeline):
    picture = stripes(*[(200, 150, 60)] * 7, (120, 80, 40), width=1, height=200)
    picture = noisy(np.tile(picture, (1, 30, 1)), 3)
    labels = apply(flowseg.fit(pipeline, save("a.png", picture)).model, picture)
    assert (labels == 2).mean() == pytest.approx(1 / 8, rel=0.01)


def test_fitting_parts_equals_fitting_the_whole():
    for index, part in enumerate(np.split(coffee(2), 4)):
        save(f"parts/{index}.png", part)
    by_pixel = flowseg.load("kotera").swap("samples", "tabulate")  # slopes differ along the cuts
    parts, whole = (
        flowseg.fit(by_pixel, path).model for path in ("parts", save("a.png", coffee(2)))
    )
    np.testing.assert_allclose(parts.classifier.means, whole.classifier.means, atol=1e-6)


def test_the_pool_is_bounded_and_keeps_the_total_and_the_mean():
    pool, points = SamplePool(most_cells=500), np.random.default_rng(0).uniform(0, 100, (20_000, 3))
    for part in np.split(points, 100):
        pool.add(samples_of(part, resolution=1))
    pooled = pool.samples()
    assert len(pooled) <= 500
    np.testing.assert_allclose(pooled.counts @ pooled.points, points.sum(axis=0))


def test_the_model_brings_its_white_balance_and_its_masking():
    pipeline = (
        flowseg.load("kotera")
        .add("balanced", "white_balance", image="image", patch=(3, 3, 6, 6), lightness=50)
        .add("cut", "remove_backdrop", image="balanced")
        .set("lab", image="cut")
    )
    write_model(flowseg.fit(pipeline, save("a.png", specimen())).model, "model.json")
    save("warm.png", specimen((1, 0.7, 0.4)))
    flowseg.run_batch("apply-model", ["a.png", "warm.png"], "out", inputs={"model": "model.json"})
    rows = read_csv("out/summary.csv")
    assert [(row["pixels"], row["masked_pixels"]) for row in rows] == [
        ("1400", "3300"),
        ("100", "3300"),
    ] * 2
    assert [float(rows[3][name]) for name in "ab"] == pytest.approx([0, 0], abs=1)


def test_a_model_fitted_under_masks_asks_for_them():
    picture, mask = save("a.png", stripes(RED, BLUE)), save("mask.png", stripes(WHITE, (0, 0, 0)))
    model = flowseg.fit("kotera", picture, inputs={"mask": mask}).model
    assert len(model.classes) == 1
    with pytest.raises(UsageError, match="--input mask="):
        apply(model, picture)


def test_colours_unlike_any_class_can_be_rejected():
    fitted = flowseg.fit("kotera", save("a.png", stripes(RED, RED, BLUE)), max_distance=20).model
    assert apply(fitted, stripes(BLUE, YELLOW, RED))[0, ::12].tolist() == [2, 0, 1]


@pytest.mark.parametrize("pipeline", ["kotera", "ichimura", "ichimura-outdoor"])
def test_a_model_file_reads_back_equal(pipeline):
    model = flowseg.fit(pipeline, save("a.png", coffee(4))).model
    write_model(model, "model.json")
    assert read_model("model.json") == model
    assert read_json("model.json")["format"] == 1


def test_classes_are_named_merged_and_added_by_editing_the_file():
    model = flowseg.fit("kotera", save("a.png", stripes(*[RED] * 3, *[GREEN] * 2, BLUE))).model
    write_model(model, "model.json")
    data = read_json("model.json")
    for entry, name in zip(data["classes"], ["wing", "leaf", "wing"]):
        entry["name"] = name
    Path("model.json").write_text(json.dumps(data))
    assert read_model("model.json") == model.renamed({1: "wing", 2: "leaf", 3: "wing"})
    data["classes"].append({"name": "spot", "colour": list(YELLOW)})
    Path("model.json").write_text(json.dumps(data))
    assert apply("model.json", stripes(RED, GREEN, BLUE, YELLOW))[0, ::12].tolist() == [1, 2, 1, 3]


def test_a_class_that_is_added_without_a_name_is_its_own():
    classes = [{"name": "class 3", "colour": "red"}, {"name": "class 4", "colour": "lime"}]
    Path("m.json").write_text(
        json.dumps({"classes": [*classes, {"colour": "blue"}, {"colour": "yellow"}]})
    )
    assert apply("m.json", stripes(RED, GREEN, BLUE, YELLOW))[0, ::12].tolist() == [1, 2, 3, 4]


def test_what_could_not_be_read_again_is_not_written(cli):
    picture = save("a.png", stripes(RED, BLUE))
    assert cli("fit", "kotera", picture, "-o", "m.json", "--max-distance", "inf").status == 0
    model = read_model("m.json")
    assert model.max_distance is None
    assert cli("fit", "kotera", picture, "-o", "no.json", "--max-distance", "nan").status == 2
    for unreadable in (
        model.replace(names=("",) * len(model.names)),
        model.replace(max_distance=np.inf),
    ):
        with pytest.raises(InputError):
            write_model(unreadable, "no.json")
    assert not Path("no.json").exists()


def test_a_models_labels_have_the_pictures_size_though_its_pipeline_shrinks():
    picture = stripes(RED, BLUE, BLUE, width=20, height=40)
    fitted = flowseg.fit(
        flowseg.load("jseg").set("small", pixels=200), save("a.png", picture)
    ).model
    recorded = json.loads(fitted.features)
    recorded["nodes"]["small"] = {
        "use": "shrink",
        "in": {"features": "lab"},
        "with": {"pixels": 200},
    }
    recorded["nodes"]["peers"]["in"]["features"] = "small"
    for model in (fitted, fitted.replace(features=json.dumps(recorded))):
        assert (apply(model, picture) == 1 + (picture[..., 0] > 100)).all()


def test_the_mask_is_the_pictures_in_any_order_of_keywords():
    model, picture = Model.from_colours({"red": RED}), stripes(RED)
    given = {"model": model, "mask": np.eye(20, 12, dtype=bool), "image": picture}
    for names in itertools.permutations(given):
        result = flowseg.load("apply-model").run(**{name: given[name] for name in names})
        assert (result["labels"] == given["mask"]).all()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_model_written_from_colours(encoding):
    text = (
        '{"classes": [{"name": "=rosé", "colour": "#dc1e28"}, {"name": "sky", "colour": "blue"}]}'
    )
    Path("model.json").write_text(text, encoding)
    assert read_model("model.json") == Model.from_colours({"=rosé": RED, "sky": "#00f"})
    flowseg.run_batch(
        "apply-model", save("a.png", stripes(RED)), "out", inputs={"model": "model.json"}
    )
    assert [(r["name"], r["share"]) for r in read_csv("out/a/classes.csv")] == [
        ("'=rosé", "1"),
        ("sky", "0"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"classes": [}', "line 1 column 14"),
        ('{"format": 3, "classes": [{"colour": "red"}]}', '"format" cannot be 3'),
        ('{"classes": [{"color": "red"}]}', 'Did you mean "colour"'),
        ('{"classes": [{"colour": "#12"}]}', "is no colour"),
        ('{"classes": [{"mean": [1, 2]}]}', "3 numbers a row"),
        (
            '{"classes": [{"mean": [1, 2, 3], "covariance": [[0,0,0],[0,0,0],[0,0,0]]}]}',
            "positive definite",
        ),
        ('{"classes": [], "classes": []}', "twice"),
        ("[]", "expected keys"),
    ],
)
def test_mistakes_in_a_model_file(text, message):
    Path("model.json").write_text(text)
    with pytest.raises(InputError, match=f"(?s)^model.json: .*{message}"):
        read_model("model.json")


def test_fit_goes_on_past_a_bad_file_and_overwrites_only_a_model(cli):
    picture = save("in/a.png", stripes(RED))
    Path("in/b.png").touch()
    assert cli("fit", "kotera", "in", "-o", picture).status == 2
    ran = cli("fit", "kotera", "in", "-o", "model.json")
    assert (ran.status, ran.out) == (1, "1 classes from 1 of 2 pictures are in model.json\n")
