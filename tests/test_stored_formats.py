"""What users stored with a release opens in every later one. Never edit the files in stored/."""

import shutil

import flowseg
from tests.helpers import BLUE, RED, ROOT, save, segment, stripes

STORED = ROOT / "tests/stored/1"


def test_pipeline_and_study():
    assert segment(STORED / "pipeline.yaml", stripes(RED, RED, BLUE))[0, ::12].tolist() == [1, 1, 2]
    assert len(flowseg.load_study(STORED / "study.yaml").variants) == 4


def test_model():
    labels = segment("apply-model", stripes(BLUE, RED), model=STORED / "model.json")
    assert labels[0, ::12].tolist() == [2, 1]


def test_a_result_folder_is_known_again():
    shutil.copytree(STORED / "flag", "out/flag")
    (finished,) = flowseg.run_batch("kotera", save("flag.png", stripes(RED)), "out")
    assert (finished.folder.name, finished.error) == ("flag", None)
