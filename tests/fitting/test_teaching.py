import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import scipy

import flowseg
from benchmarks import taught as benchmark
from benchmarks.leaves import leaves_of
from flowseg.errors import InputError, UsageError
from flowseg.files import read_examples, read_model
from flowseg.fitting.lessons import thinned
from flowseg.values import Examples
from tests.helpers import features_of, noisy, read_csv, read_json, save, segment

PAPER, LEAF, LESION = (230, 230, 230), (60, 120, 40), (140, 100, 40)
SHAPE = 120, 160


def spotted(seed, colours=(PAPER, LEAF, LESION), radius=7, spots=5):
    """A leaf with spots and soft edges, and its truth."""
    random, (y, x) = np.random.default_rng(seed), np.indices(SHAPE)
    truth = 1 + (np.hypot(y - 60, (x - 80) / 1.3) < 48)
    for row, column in random.uniform((35, 45), (85, 115), (spots, 2)):
        truth[np.hypot(y - row, x - column) < radius] = 3
    picture = scipy.ndimage.gaussian_filter(np.array(colours, float)[truth - 1], (0.8, 0.8, 0))
    return noisy(picture, 3, seed), truth.astype(np.uint8)


def stroked(truth, seed=0):
    return benchmark.strokes_on(truth, np.random.default_rng(seed))


def fit(pictures, examples, **options):
    return flowseg.fit("taught", pictures, inputs={"examples": examples}, cache=False, **options)


def iou(labels, truth, label):
    return ((labels == label) & (truth == label)).sum() / (
        (labels == label) | (truth == label)
    ).sum()


def folder_of(count, drawn):
    for seed in range(count):
        picture, truth = spotted(seed)
        save(f"photos/{seed}.png", picture)
        if seed < drawn:
            save(f"strokes/{seed}.png", stroked(truth))


@pytest.mark.parametrize("draw", [stroked, np.asarray], ids=["strokes", "whole"])
@pytest.mark.parametrize(
    "scene",
    [
        {},
        {"colours": (PAPER, (20, 20, 20), (128, 128, 128))},
        {"colours": (PAPER, LEAF, (80, 120, 40))},
        {"radius": 4.5, "spots": 1},
    ],
    ids=["plain", "a class between the others", "subtle", "rare"],
)
def test_areas_are_unbiased_in_another_picture(draw, scene):
    picture, truth = spotted(0, **scene)
    model = fit([picture], [draw(truth)]).model
    others = [spotted(seed, **scene) for seed in range(1, 5)]
    labels = np.array([segment("apply-model", picture, model=model) for picture, _ in others])
    truths = np.array([truth for _, truth in others])
    assert iou(labels, truths, 3) > 0.85
    areas = np.bincount(labels.ravel())[1:] / np.bincount(truths.ravel())[1:]
    assert (np.abs(areas - 1) < (0.01, 0.01, 0.06)).all(), areas


def test_textures_of_one_colour_are_told_apart():
    def scene(seed):
        truth = spotted(seed)[1].clip(1, 2)
        grain = np.random.default_rng(seed).normal(size=SHAPE) * np.where(truth == 2, 25, 3)
        return np.clip(128 + grain, 0, 255).astype(np.uint8), truth

    (picture, truth), (other, _) = scene(0), scene(1)
    model = fit([picture], [stroked(truth)]).model
    assert iou(segment("apply-model", other, model=model), truth, 2) > 0.93


def test_ids_are_the_labels_in_every_result(cli):
    picture, truth = spotted(0)
    ids = np.array([0, 700, 2, 40], np.uint16)
    save("a.png", picture), save("a_strokes.png", ids[stroked(truth)])
    ran = cli(
        "fit",
        "taught",
        "a.png",
        "--input",
        "examples=a_strokes.png",
        "-o",
        "m.json",
        "--name",
        "40==spot",
    )
    assert "needs two pictures" in ran.out
    cli(
        "run",
        "apply-model",
        "a.png",
        "--input",
        "model=m.json",
        "--export",
        "outlines",
        "-o",
        "out",
    )
    assert (np.asarray(PIL.Image.open("out/a/labels.png")) == ids[truth]).mean() > 0.99
    rows = [(row["label"], row["name"]) for row in read_csv("out/a/classes.csv")]
    assert rows == [("2", "class 2"), ("40", "'=spot"), ("700", "class 700")]
    outlines = [each["properties"] for each in read_json("out/a/outlines.geojson")["features"]]
    assert {each["name"] for each in outlines if each["label"] == 40} == {"=spot"}


def test_a_colour_is_one_class_in_all_pictures_whichever_each_has():
    inks = np.array(
        [(0, 0, 0, 0), (255, 255, 255, 255), (0, 200, 0, 255), (0, 0, 255, 255)], np.uint8
    )
    scenes = [spotted(seed) for seed in range(3)]
    drawn = [
        inks[stroked(t) * np.isin(t, kept)] for (_, t), kept in zip(scenes, ([1], [1, 2], [2, 3]))
    ]
    model = fit([picture for picture, _ in scenes], drawn, names={"#0000ff": "spot"}).model
    assert model.legend == {1: "spot", 2: "class 2", 3: "class 3"}
    picture, truth = spotted(9)
    assert (segment("apply-model", picture, model=model) == 4 - truth).mean() > 0.99


def test_a_soft_brush_on_a_layer_is_one_class_and_a_photograph_is_refused():
    alpha = np.pad(np.tile(np.linspace(0, 255, 100), (4, 1)), 5).round()[..., None]
    stored = np.rint(np.rint(np.array([200, 77, 13]) * alpha / 255) * 255 / np.maximum(alpha, 1))
    examples = read_examples(save("soft.png", np.dstack([stored, alpha]).astype(np.uint8)))
    assert (examples.ids == (alpha[..., 0] > 63)).all()
    with pytest.raises(InputError, match="without the photograph"):
        read_examples(save("photo.png", spotted(0)[0]))


def test_soft_strokes_that_cross_make_no_classes_of_their_blends():
    y, x = np.indices((80, 80))
    red, green = (np.clip(2 - abs(at - 40) / 5, 0, 1)[..., None] for at in (y, x))
    on_black = red * (255, 0, 0) + (1 - red) * green * (0, 200, 0)
    alpha = 1 - (1 - red) * (1 - green)
    on_layer = np.dstack([on_black / np.maximum(alpha, 1e-9), 127 * alpha])
    for name, drawn in {
        "layer.png": on_layer,
        "black.png": on_black * ((y > 20) & (y < 60))[..., None],
    }.items():
        drawn[2:4, 2:4] = (0, 0, 255, 255)[: drawn.shape[2]]
        if name == "black.png":
            drawn[(red * green > 0)[..., 0]] = 0
        examples = read_examples(save(name, np.rint(drawn).astype(np.uint8)))
        assert examples.colours == ("#0000ff", "#00c800", "#ff0000"), name
        assert examples.ids[[2, 25, 40], [2, 40, 5]].tolist() == [1, 2, 3]


@pytest.mark.parametrize("kinds", ["kept kept", "adaptive adaptive", "kept turned", "kept shifted"])
def test_palettes_give_their_indices_unless_they_disagree(kinds):
    inks = np.array([(0, 0, 0), (255, 255, 0), (0, 200, 0), (0, 0, 255)], np.uint8)
    scenes, drawn = [spotted(seed) for seed in range(2)], []
    for kind, (_, truth) in zip(kinds.split(), scenes):
        order = np.uint8([0, 3, 2, 1] if kind == "turned" else range(4))
        picture = PIL.Image.fromarray(order[stroked(truth)])
        picture.putpalette(inks[order].ravel())
        if kind == "adaptive":
            picture = picture.convert("RGB").convert("P", palette=PIL.Image.Palette.ADAPTIVE)
        drawn.append((inks - (inks > 0))[stroked(truth)] if kind == "shifted" else picture)
    fitted = fit([picture for picture, _ in scenes], drawn, names={"#0000FF": "spot"})
    assert fitted.model.legend[3 if kinds == "kept kept" else 1] == "spot"
    assert fitted.scores["pictures"].tolist() == [2, 2, 2]
    assert fitted.scores["iou"].min() > 0.95


def test_the_odd_picture_is_the_one_in_doubt_and_needs_no_examples(cli):
    folder_of(6, drawn=3)
    save("photos/odd.png", spotted(7, (PAPER, (100, 110, 40), LESION))[0])
    fitted = fit("photos", "strokes")
    assert (fitted.pictures, fitted.errors, len(fitted.doubts)) == (3, [], 7)
    assert Path(fitted.doubts["picture"][0]).name == "odd.png"
    assert fitted.doubts["has_examples"].sum() == 3
    ran = cli("fit", "taught", "photos", "--input", "examples=strokes", "-o", "m.json")
    assert ran.status == 0
    assert "odd.png" in ran.out.partition("least sure")[2].splitlines()[1]


def test_the_reported_iou_is_of_pictures_that_were_left_out():
    """Two pictures that contradict each other can only be right on themselves."""
    (one, truth), (other, _) = spotted(0), spotted(0, (PAPER, LESION, LEAF))
    paper, *confused = fit([one, other], [truth, truth]).scores["iou"]
    assert max(confused) < 0.3 < 0.95 < paper
    scenes = [spotted(seed) for seed in range(3)]
    scores = fit(*map(list, zip(*scenes))).scores
    assert scores["iou"].min() > 0.9
    assert scores["pixels"].tolist() == np.bincount(np.ravel([t for _, t in scenes]))[1:].tolist()


def test_a_shared_name_merges_classes_under_the_lowest_id():
    picture, truth = spotted(0)
    fitted = fit([picture] * 2, [truth] * 2, names={3: "leaf", 2: "leaf"})
    assert fitted.scores["label"].tolist() == [1, 2]
    assert (segment("apply-model", picture, model=fitted.model) == truth.clip(1, 2)).mean() > 0.995


def test_the_file_holds_the_model_and_a_named_one_is_replaced_only_with_names():
    folder_of(2, drawn=2)
    model = fit("photos", "strokes", output="m.json", names={1: "paper"}).model
    assert read_model("m.json") == model
    with pytest.raises(UsageError, match="were named"):
        fit("photos", "strokes", output="m.json")
    fit("photos", "strokes", output="m.json", names={1: "ground"})
    assert read_model("m.json").classes[0] == "ground"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data["units"][0].pop(), "for each channel"),
        (lambda data: data["classes"][1]["weights"].pop(), "for each unit"),
        (lambda data: data["classes"][1].update(label=1), "of its own"),
        (lambda data: data["classes"][1].update(label=70_000), "cannot be 70000"),
        (lambda data: data["units"][0].__setitem__(0, 1e300), "finite"),
        (lambda data: data.update(max_distance=3.0), "max_distance"),
    ],
)
def test_a_damaged_model_is_refused(change, message):
    folder_of(1, drawn=1)
    fit("photos", "strokes", output="m.json")
    change(data := read_json("m.json"))
    Path("m.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=message):
        read_model("m.json")


def test_slips_with_examples(caplog):
    folder_of(3, drawn=2)
    with pytest.raises(UsageError, match="Give a folder"):
        fit("photos", "strokes/0.png")
    with pytest.raises(InputError, match="mark the backdrop too"):
        fit("photos/0.png", spotted(0)[1] == 3)
    save("strokes/2.png", np.ones((5, 5), np.uint8)), save("strokes/typo.png", spotted(0)[1])
    (error,) = fit("photos", "strokes").errors
    assert "differ in size" in error
    assert "typo.png" in caplog.text


def test_strokes_may_lie_beside_the_photographs():
    folder_of(3, drawn=0)
    save("photos/1_strokes.png", stroked(spotted(1)[1]))
    fitted = fit("photos", "photos")
    assert (fitted.pictures, fitted.errors, len(fitted.doubts)) == (1, [], 3)


def test_threads_and_workers_do_not_change_the_model():
    folder_of(3, drawn=3)
    with flowseg.base.threads.limit(1):
        alone = fit("photos", "strokes").model
    assert fit("photos", "strokes", jobs=2).model == alone


def test_thinned_lessons_stand_for_the_same_pixels():
    truth = spotted(0)[1]
    lessons = flowseg.nodes.sample_examples(features_of(truth[None]), Examples(truth))
    fewer = thinned(lessons, 100)
    assert len(fewer) <= 103
    np.testing.assert_allclose(np.bincount(fewer.ids, fewer.counts), np.bincount(truth.ravel()))


def test_a_study_swaps_the_features_and_the_classifier():
    folder_of(2, drawn=2)
    for seed in range(2):
        save(f"truth/{seed}.png", spotted(seed)[1])
    vary = {"colours": ["to_lab"], "classifier": ["linear_discriminant"]}
    study = {"pipeline": "taught", "images": "photos", "truth": "truth", "vary": vary}
    assert flowseg.ablate(study | {"inputs": {"examples": "strokes"}}, "out").failures == 0
    assert min(float(row["covering"]) for row in read_csv("out/results.csv")) > 0.9


def test_the_coffee_leaves_from_whole_pictures(data):
    scores = benchmark.scored(benchmark.fitted(*zip(*leaves_of(data, "train"))), data)
    assert scores.iou >= 0.73
    assert scores.error <= 0.9


def test_the_coffee_leaves_from_strokes(data):
    models = (benchmark.fitted(*benchmark.stroked(data, seed)) for seed in range(5))
    assert np.mean([benchmark.scored(model, data).iou for model in models]) >= 0.65
