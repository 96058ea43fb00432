"""Pictures in memory give what their files give, in each function that takes many."""

import re
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest

import flowseg
from flowseg.errors import UsageError
from flowseg.studies.generated import generated_scene
from flowseg.values import Image, Labels
from tests.helpers import BLUE, GREEN, RED, contents, read_csv, save, segment, stripes

NAMES = ["a", "b.1", "b.2"]
SCENES = [generated_scene(seed) for seed in range(3)]
PICTURES = [np.array(image.pixels) for image, _ in SCENES]
TRUTHS = [truth.ids[0].astype(np.uint8) for _, truth in SCENES]
MASKS = [truth > 1 for truth in TRUTHS]
STUDY = {"pipeline": "kotera", "vary": {"bayes": ["skip"]}}


def on_disk(folder, arrays):
    return [save(f"{folder}/{name}.png", array) for name, array in zip(NAMES, arrays)]


def folder_of(name, arrays):
    return on_disk(name, arrays)[0].parent


def by_name(arrays):
    return dict(zip(NAMES, arrays))


def refilled(arrays):
    frame = np.empty_like(arrays[0])
    for array in arrays:
        frame[:] = array
        yield frame


def pages(path, arrays):
    first, *rest = map(PIL.Image.fromarray, arrays)
    first.save(path, save_all=True, append_images=rest)
    with PIL.Image.open(path) as stack:
        yield from PIL.ImageSequence.Iterator(stack)


FORMS = {
    "lists": lambda pictures, others: (pictures, others),
    "generators": lambda pictures, others: (iter(pictures), iter(others)),
    "refilled": lambda pictures, others: (refilled(pictures), refilled(others)),
    "pages": lambda pictures, others: (pages("own.tif", pictures), pages("others.tif", others)),
    "dict values": lambda pictures, others: (by_name(pictures).values(), by_name(others).values()),
    "files and stack": lambda pictures, others: (on_disk("own", pictures), np.stack(others)),
    "folder and dict by path": lambda pictures, others: (
        folder_of("own", pictures).absolute(),
        {f"./own/{name}.png": each for name, each in by_name(others).items()},
    ),
    "dicts": lambda pictures, others: (by_name(pictures), dict(reversed(by_name(others).items()))),
    "Pillow": lambda pictures, others: [
        list(map(PIL.Image.fromarray, x)) for x in (pictures, others)
    ],
    "dict and folder": lambda pictures, others: (by_name(pictures), folder_of("others", others)),
    "folder and dict": lambda pictures, others: (folder_of("own", pictures), by_name(others)),
    "files and list": lambda pictures, others: (on_disk("own", pictures), others),
    "list and files": lambda pictures, others: (pictures, on_disk("others", others)),
}
PICTURE_FORMS = FORMS | {
    "stacks": lambda pictures, others: (np.stack(pictures), np.stack(others)),
    "values": lambda pictures, others: (list(map(Image, pictures)), list(map(Labels, others))),
}


@pytest.mark.parametrize("form", PICTURE_FORMS)
def test_fit(form):
    files = flowseg.fit("kotera", folder_of("in", PICTURES), inputs={"mask": folder_of("m", MASKS)})
    pictures, masks = PICTURE_FORMS[form](PICTURES, MASKS)
    assert flowseg.fit("kotera", pictures, inputs={"mask": masks}) == files


@pytest.mark.parametrize("form", PICTURE_FORMS)
def test_run_batch(form):
    pictures, masks = PICTURE_FORMS[form](PICTURES, MASKS)
    batch = flowseg.run_batch("kotera", pictures, "out", inputs={"mask": masks})
    assert len(batch) == 3
    for finished, picture, mask in zip(batch, PICTURES, MASKS):
        labels = np.asarray(PIL.Image.open(finished.folder / "labels.png"))
        assert (labels == segment("kotera", picture, mask=mask)).all()


def scores_of(findings):
    return [{k: v for k, v in row.items() if "seconds" not in k} for row in findings.summary.rows()]


@pytest.mark.parametrize("form", PICTURE_FORMS)
def test_ablate(form):
    files = flowseg.ablate(
        STUDY, "a", images=folder_of("in", PICTURES), truth=folder_of("t", TRUTHS)
    )
    images, truth = PICTURE_FORMS[form](PICTURES, TRUTHS)
    assert scores_of(flowseg.ablate(STUDY, "b", images=images, truth=truth)) == scores_of(files)


@pytest.mark.parametrize("form", FORMS)
def test_score(form):
    maps = [segment("kotera", picture).astype(np.uint8) for picture in PICTURES]
    files = flowseg.score(folder_of("in", maps), folder_of("t", TRUTHS))
    found = flowseg.score(*FORMS[form](maps, TRUTHS))
    assert (found.overall, len(found.by_file)) == (files.overall, 3)


def test_a_study_may_hold_its_arrays_and_knows_its_folder_by_them():
    def study(count, truths=TRUTHS):
        data = {"images": PICTURES[:count], "truth": truths[:count]}
        return STUDY | data | {"choose_on": data, "inputs": {"mask": MASKS[0]}}

    for count in (2, 2, 3):
        assert flowseg.ablate(study(count), "out").failures == 0
    before = contents("out")
    for other in (study(2), study(3, TRUTHS[::-1])):
        with pytest.raises(UsageError, match="another study"):
            flowseg.ablate(other, "out")
    assert contents("out") == before


def test_a_batch_of_arrays_can_be_scored_and_agrees_with_a_study():
    masks, scores = {"mask": by_name(MASKS)}, ["covering", "delta_e"]
    flowseg.run_batch("kotera", by_name(PICTURES), "out", inputs=masks)
    scored = flowseg.score(
        "out", by_name(TRUTHS), scores=scores, inputs={"image": by_name(PICTURES)}
    )
    study = {"pipeline": "kotera", "scores": scores}
    findings = flowseg.ablate(
        study, "s", images=by_name(PICTURES), truth=by_name(TRUTHS), inputs=masks
    )
    assert scored.overall == pytest.approx({name: findings.summary[name][0] for name in scores})


def folders(pictures):
    return [each.folder.name for each in flowseg.run_batch("kotera", pictures, "out")]


def test_another_list_does_not_replace_the_results_of_the_first():
    red, green, blue = map(stripes, (RED, GREEN, BLUE))
    assert folders([red, green, red]) == ["picture-1", "picture-2", "picture-3"]
    assert folders([blue, green]) == ["picture-1-2", "picture-2"]
    assert folders(red) == ["picture-1"]
    assert read_csv("out/picture-1/classes.csv")[0]["hex"] == "#dc1e28"


def test_a_name_stands_for_a_picture_as_a_path_does():
    assert folders({"a": stripes(RED)}) == folders({"a": stripes(BLUE)}) == ["a"]
    assert folders(save("a.png", stripes(GREEN))) == ["a-2"]
    assert read_csv("out/a/classes.csv")[0]["hex"] == "#1e3cdc"


def test_any_name_stays_text_and_inside_the_folder():
    names = ["../up", "/root", "", ".", "=1+1", "summary.csv", "x" * 500, "A", "a", "n\0l", 7]
    batch = flowseg.run_batch("kotera", dict.fromkeys(names, stripes(RED)), "out")
    assert [each.error for each in batch] == [None] * len(names)
    assert {each.folder.resolve().parent for each in batch} == {Path("out").resolve()}
    assert len({each.folder.name.casefold() for each in batch}) == len(names)
    assert read_csv("out/summary.csv")[4]["picture"] == "'=1+1"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_array_or_a_missing_partner_fails_alone_under_its_name(jobs):
    pictures = by_name(PICTURES) | {"flat": np.zeros(5), "odd": np.array([[None]])}
    masks = by_name(MASKS[:2]) | {"flat": MASKS[0], "odd": MASKS[0]}
    batch = flowseg.run_batch("kotera", pictures, "out", inputs={"mask": masks}, jobs=jobs)
    failed = [each.error and each.error.partition(":")[0] for each in batch]
    assert failed == [None, None, "b.2", "flat", "odd"]


def test_a_name_that_two_files_share_pairs_with_neither():
    files = [save(f"{day}/a.png", PICTURES[0]) for day in "12"]
    masks = {"a": MASKS[0], "2/a.png": MASKS[1]}
    batch = flowseg.run_batch("kotera", files, "out", inputs={"mask": masks})
    assert [bool(each.error) for each in batch] == [True, False]


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        (lambda: (PICTURES, MASKS[:2]), '"mask" has 2, but the pictures are 3'),
        (lambda: (PICTURES, by_name(MASKS)), "no names to be paired by"),
        (lambda: (PICTURES, folder_of("m", MASKS)), "no names to be paired by"),
        (lambda: (folder_of("in", PICTURES), MASKS), "listed one by one"),
        (lambda: ([PICTURES[0], "a.png"], None), "picture-2 is 'a.png'"),
        (lambda: ({1: PICTURES[0], "1": PICTURES[1]}, None), "the same name"),
        (lambda: (PICTURES[:2], np.stack(MASKS)), "has 3, but the pictures are 2"),
        (lambda: (None, None), "picture-1 is None"),
        (lambda: ([], None), "no pictures"),
    ],
)
def test_what_could_be_paired_wrongly_is_refused(given, advice):
    pictures, masks = given()
    with pytest.raises(UsageError, match=re.escape(advice)):
        flowseg.run_batch("kotera", pictures, "out", inputs={"mask": masks})
    assert not Path("out").exists()


def test_pictures_that_differ_only_in_palette_or_mask_are_other_pictures():
    def in_palette(colour):
        picture = PIL.Image.new("P", (4, 4))
        picture.putpalette(colour)
        return picture

    masked = [np.ma.masked_equal(stripes(RED, BLUE), level) for level in (RED[2], BLUE[1])]
    assert len({folders(each)[0] for each in [in_palette(RED), in_palette(BLUE), *masked]}) == 4


def test_none_for_a_mask_and_a_closed_picture_fail_alone():
    with PIL.Image.open(save("a.png", PICTURES[0])) as closed:
        pass
    pictures, masks = [closed, *PICTURES[1:]], [MASKS[0], None, MASKS[2]]
    first, second, third = flowseg.run_batch("kotera", pictures, "out", inputs={"mask": masks})
    assert ("closed" in first.error, "nothing for it" in second.error) == (True, True)
    assert third.error is None


def test_a_list_of_masks_does_not_serve_two_sets():
    study = STUDY | {"images": PICTURES[:2], "choose_on": {"images": PICTURES[1:]}}
    with pytest.raises(UsageError, match="two sets"):
        flowseg.ablate(study, "out", inputs={"mask": MASKS[:2]})


def test_results_are_scored_by_the_keys_that_their_pictures_had():
    truths = dict(zip(["cat/1", "dog/1"], TRUTHS))
    flowseg.run_batch("kotera", dict(zip(truths, PICTURES)), "out")
    expected = flowseg.score([segment("kotera", each) for each in PICTURES[:2]], TRUTHS[:2])
    assert flowseg.score("out", truths).overall == expected.overall
