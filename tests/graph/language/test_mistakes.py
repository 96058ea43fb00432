from pathlib import Path

import pytest

import flowseg
from flowseg.errors import PipelineError

SOUND = """\
inputs:
  image: Image
nodes:
  lab:     {use: to_lab, in: {image: image}}
  blur:    {use: gaussian_prefilter, in: {features: lab}, with: {sigma: 2}}
  samples: {use: tabulate, in: {features: blur}}
  density: {use: parzen_density, in: {samples: samples}}
  peaks:   {use: find_peaks, in: {density: density}}
  kmeans:  {use: kmeans, in: {samples: samples, seeds: peaks}}
outputs:
  mixture: kmeans
"""


def load(text):
    Path("mine.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return flowseg.load("mine.yaml")


def refusal(text):
    with pytest.raises(PipelineError) as caught:
        load(text)
    return caught.value


MISTAKES = [
    ("to_lab", "to_lba", 4, 'unknown node "to_lba"', 'Did you mean "to_lab"?'),
    ("sigma: 2", "sigm: 2", 5, 'no setting "sigm"', 'Did you mean "sigma"?'),
    ("sigma: 2", "sigma: -2", 5, "cannot be -2", "greater than 0"),
    ("sigma: 2", "sigma: .nan", 5, "cannot be nan", "It should"),
    ("sigma: 2", "sigma: true", 5, "cannot be True", "a valid number"),
    ("sigma: 2", "sigma: no", 5, "cannot be 'no'", "a valid number"),
    ("sigma: 2", "sigma: 1,5", 5, "comma", "with a point"),
    ("sigma: 2", "sigma: '1,5'", 5, "cannot be '1,5'", "with a point"),
    ("sigma: 2", "sigma: 2, sigma: 3", 5, 'duplicate key "sigma"', "Remove"),
    ("with:", "whith:", 5, 'unknown key "whith"', 'Did you mean "with"?'),
    (", seeds: peaks", "", 9, 'port "seeds" is not wired', "gives Seeds"),
    ("seeds: peaks", "seeds: density", 9, 'takes Seeds, but "density" gives', "Put find_peaks"),
    ("seeds: peaks", "seeds: peeks", 9, 'no node or input "peeks"', 'Did you mean "peaks"?'),
    ("seeds: peaks", "seeds: peaks.top", 9, 'no output "peaks.top"', "peaks"),
    ("features: lab", "features: blur", 5, "cycle: blur -> blur", "earlier node"),
    ("image: Image", "image: Imag", 2, 'unknown type "Imag"', 'Did you mean "Image"?'),
    ("mixture: kmeans", "mixture: kmean", 11, 'output "mixture"', 'Did you mean "kmeans"?'),
    ("mixture: kmeans", "../up: kmeans", 11, "cannot be a name", "letters"),
    ("  peaks:", "\tpeaks:", 8, "tab", "spaces"),
    ("sigma: 2", "sigma: !!python/name:os.system x", 5, "is not allowed", "Remove"),
    ("inputs:", "format: 2\ninputs:", 1, '"format" cannot be 2', "less than or equal to 1"),
]


@pytest.mark.parametrize(("right", "wrong", "line", "text", "mend"), MISTAKES)
def test_a_mistake_has_file_line_and_mend(right, wrong, line, text, mend):
    problems = refusal(SOUND.replace(right, wrong)).problems
    (problem,) = [problem for problem in problems if text in problem.text]
    assert str(problem).startswith(f"mine.yaml:{line}: ")
    assert mend in problem.mend


def test_all_mistakes_are_reported_together_and_none_is_echoed():
    text = SOUND.replace("to_lab", "to_lba").replace("sigma: 2", "sigma: 0")
    text = text.replace("seeds: peaks", "seeds: density").replace(
        "features: blur", "features: blur, x: lab"
    )
    assert [problem.place.line for problem in refusal(text).problems] == [4, 5, 6, 9]


def test_a_cycle_is_printed_in_full():
    message = str(refusal(SOUND.replace("features: lab", "features: kmeans")))
    assert "blur -> samples -> " in message
    assert "kmeans -> blur" in message


def test_a_type_variable_carries_the_kind_of_features_through():
    assert load(SOUND).plan().tasks["blur"].gives == {"blur": flowseg.values.Lab}


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + SOUND.encode(),
        SOUND.replace("\n", "\r\n"),
        SOUND.encode("utf-16"),
        SOUND.replace("sigma: 2", "sigma: 2000e-3"),
        f"---\n# Größe\n{SOUND}...\n",
        SOUND.replace("{sigma: 2}", "{<<: {sigma: 5}, sigma: 2}"),
    ],
)
def test_files_as_people_save_them(saved):
    assert load(saved) == load(SOUND)


def test_names_are_text_in_any_script():
    assert "flou_é" in load(SOUND.replace("blur", "flou_é")).spec.steps
    assert "no" in load(SOUND.replace("blur", "no")).spec.steps


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), ("- a", "expected keys"), (b"description: caf\xe9", "UTF-8"), ("a: [", "YAML")],
)
def test_files_that_are_no_pipeline(text, cause):
    assert cause in str(refusal(text))
