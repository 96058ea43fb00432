"""What users stored with a release opens in every later one. Never edit the files in stored/."""

import os
import shutil
import time

import pytest

import flowseg
from flowseg.errors import UsageError
from tests.helpers import BLUE, RED, ROOT, contents, save, segment, stripes

STORED = ROOT / "tests/stored/1"


def test_pipeline_and_study():
    assert segment(STORED / "pipeline.yaml", stripes(RED, RED, BLUE))[0, ::12].tolist() == [1, 1, 2]
    assert len(flowseg.load_study(STORED / "study.yaml").variants) == 4


def test_model():
    labels = segment("apply-model", stripes(BLUE, RED), model=STORED / "model.json")
    assert labels[0, ::12].tolist() == [2, 1]


def test_taught_model():
    model = STORED.with_name("2") / "model.json"
    assert segment("apply-model", stripes(BLUE, RED), model=model)[0, ::12].tolist() == [5, 2]


def test_a_result_folder_is_known_again():
    shutil.copytree(STORED / "flag", "out/flag")
    (finished,) = flowseg.run_batch("kotera", save("flag.png", stripes(RED)), "out")
    assert (finished.folder.name, finished.error) == ("flag", None)


def stored_study():
    shutil.copytree(STORED, "stored", copy_function=shutil.copyfile)
    return contents("stored/study-results")


def test_a_studys_folder_is_known_again_and_loses_nothing():
    before = stored_study()
    assert segment("stored/study-results/best.yaml", stripes(RED, BLUE)).max() == 2
    with pytest.raises(UsageError, match="another study"):
        flowseg.ablate("demo", "stored/study-results")
    assert flowseg.ablate("stored/study.yaml", "stored/study-results").failures == 0
    for path, content in before.items():
        assert path.with_stem(f"{path.stem}.earlier-1").read_bytes() == content


def test_files_without_digests_that_were_changed_later_stay():
    stored_study()
    later = time.time() + 60
    for name in ("study-results/best.yaml", "flag/classes.csv"):
        os.utime(f"stored/{name}", (later, later))
    with pytest.raises(UsageError, match=r"best\.yaml has been changed"):
        flowseg.ablate("stored/study.yaml", "stored/study-results")
    (finished,) = flowseg.run_batch("kotera", save("flag.png", stripes(RED)), "stored")
    assert "classes.csv has been changed" in finished.error
