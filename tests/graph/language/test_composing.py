from pathlib import Path

import jsonschema
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from ruamel.yaml import YAML

import flowseg
from flowseg import nodes
from flowseg.compose.catalogue import BUILT_IN, vocabulary
from flowseg.errors import PipelineError
from flowseg.graph.language.schema import pipeline_schema
from flowseg.values import Image
from tests.graph.toys import Number, divide, plus, single, start, times
from tests.helpers import coffee, segment


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def test_extends_changes_only_what_differs_and_finds_files_beside_itself():
    write("sub/base.yaml", "extends: kotera\nnodes: {density: {with: {bandwidth: 4}}}")
    write("sub/mine.yaml", "extends: base.yaml\nnodes: {density: {with: {direct: true}}}")
    expected = flowseg.load("kotera").set("density", bandwidth=4, direct=True)
    assert flowseg.load("sub/mine.yaml") == expected != flowseg.load("kotera")


def test_a_mistake_is_placed_in_the_file_that_made_it():
    write("base.yaml", "extends: kotera\n\nnodes: {density: {with: {bandwidth: -4}}}")
    with pytest.raises(PipelineError) as caught:
        flowseg.load(write("mine.yaml", "extends: base.yaml\nnodes: {bayse: {skip: true}}"))
    assert [str(problem.place) for problem in caught.value.problems] == [
        "base.yaml:3",
        "mine.yaml:2",
    ]


OUTER = """
inputs: {photo: Image}
nodes:
  colours: {use: kotera, in: {image: photo}, with: {seeds.min_distance: 30}}
  pieces:  {use: connected_regions, in: {labels: colours}}
outputs: {labels: colours.labels, pieces: pieces}
"""


def test_a_pipeline_is_a_node_of_another():
    outer = flowseg.load(write("outer.yaml", OUTER))
    result = outer.run(photo=coffee(4), keep=["colours/density"])
    alone = flowseg.load("kotera").set("seeds", min_distance=30)
    assert (result["labels"].ids == segment(alone, coffee(4))).all()
    assert "colours/kmeans" in result.nodes
    assert "colours/bayes" not in outer.skip("colours/bayes").spec.steps
    assert outer.edit(set={"colours.bayes.rounds": 2}) == outer.set("colours/bayes", rounds=2)


def test_an_inner_pipeline_can_be_swapped_for_another():
    outer = flowseg.load(write("outer.yaml", OUTER)).swap("colours", "ichimura")
    result = outer.run(photo=coffee(4))
    assert (result["labels"].ids == segment("ichimura", coffee(4))).all()
    assert "colours/kmeans" not in outer.spec.steps


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("image: photo", "imag: photo", 'no input "imag"'),
        ("seeds.min", "seds.min", 'Did you mean "seeds"'),
        ("min_distance", "min_distanc", 'outer.yaml:4: node "colours/seeds"'),
        ("colours.labels", "colours.label", 'Did you mean "colours.labels"'),
        (
            "photo: Image",
            "photo: Depth",
            'outer.yaml:4: node "colours/lab": port "image" takes Image',
        ),
    ],
)
def test_mistakes_in_using_a_pipeline(right, wrong, message):
    with pytest.raises(PipelineError, match=message):
        flowseg.load(write("outer.yaml", OUTER.replace(right, wrong)))


def test_a_swap_keeps_shared_settings_and_says_what_it_dropped():
    pipeline = flowseg.load("kotera").set("density", bandwidth=4, direct=True)
    swapped = pipeline.swap("density", nodes.particle_density)
    assert swapped.spec.steps["density"].settings == {"bandwidth": 4}
    assert "drops direct=True" in swapped.notes[0]


def test_a_swap_rewires_and_what_is_no_longer_needed_does_not_run(cli):
    swapped = flowseg.load("kotera").swap("seeds", "box_seeds")
    assert 'takes "samples" from "samples"' in swapped.notes[0]
    assert "density" not in swapped.plan().tasks
    ran = cli(
        "check", "kotera", "--swap", "seeds=box_seeds", "--set", "seeds.count=3", "--skip", "bayes"
    )
    assert ran.status == 0
    assert "seeds, kmeans, classify" in ran.out
    assert "is now box_seeds" in ran.err


def test_a_node_with_several_outputs_swaps_in_by_its_first():
    swapped = flowseg.load("kotera").swap("kmeans", "trimmed_em").skip("bayes")
    assert swapped.plan().tasks["classify"].wires["mixture"] == "kmeans.mixture"


def test_skips_forward_through_each_other():
    pipeline = single(plus).add("b", times, number="it").add("c", times, number="b").output(y="c")
    assert pipeline.skip("c", "b").run(x=Number(1))["y"] == Number(2)
    assert pipeline.skip("it", "b", "c").run(x=Number(1))["y"] == Number(1)
    with pytest.raises(PipelineError, match="several Number inputs"):
        pipeline.add("d", plus, number="b", other="c").skip("d")


names = st.sampled_from(["a", "no", "1e3", "null", "é", "x-y", "010", "true"])


@given(
    st.lists(st.tuples(names, st.floats(-1e9, 1e9)), min_size=1, unique_by=lambda pair: pair[0]),
    st.text(st.characters(codec="utf-8", exclude_characters="\0")),
)
@example([("a", 0.0)], "\x85 \u2028")
def test_a_pipeline_built_in_python_loads_back_equal(steps, description):
    pipeline, last = flowseg.Pipeline({"x": Number}, description), "x"
    for name, amount in steps:
        pipeline, last = pipeline.add(name, plus, number=last, amount=amount), name
    pipeline = pipeline.add("inner", single(divide), x=last).output(y="inner")
    pipeline.save("saved.yaml")
    assert flowseg.load("saved.yaml") == pipeline


def test_a_pipeline_that_could_not_be_loaded_is_not_saved():
    with pytest.raises(flowseg.errors.PipelineError, match="invalid character"):
        single(plus).extend({"description": "\0"}).save("saved.yaml")
    assert not Path("saved.yaml").exists()


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_ins_load_back_equal_and_fit_the_schema(name):
    flowseg.load(name).save("saved.yaml")
    assert flowseg.load("saved.yaml") == flowseg.load(name)
    validator = jsonschema.Draft7Validator(pipeline_schema(vocabulary()))
    for path in (BUILT_IN[name], Path("saved.yaml")):
        validator.validate(YAML(typ="safe").load(path))


@pytest.mark.parametrize(
    "entry",
    [
        {"use": "to_lba"},
        {"use": "to_lab", "in": {"imag": "image"}},
        {"use": "merge_peaks", "with": {"min_distanc": 3}},
        {"use": "merge_peaks", "with": {"min_distance": -3}},
    ],
)
def test_the_schema_knows_nodes_ports_and_settings(entry):
    schema = pipeline_schema(vocabulary())
    jsonschema.Draft7Validator.check_schema(schema)
    assert not jsonschema.Draft7Validator(schema).is_valid({"nodes": {"n": entry}})


def test_diagrams_show_the_typed_edges(cli):
    pipeline = (
        flowseg.Pipeline({"image": Image}).add("lab", "to_lab", image="image").output(out="lab")
    )
    assert pipeline.diagram().splitlines()[2:] == [
        '  n1["lab: to_lab"]',
        '  n2(["out"])',
        "  n0 -->|Image| n1",
        "  n1 -->|Lab| n2",
    ]
    assert 'n4 -> n5 [label="Density"];' in cli("graph", "kotera", "--format", "dot").out
    assert "to_lab" in pipeline._repr_svg_()
    assert "times" in start().add("a", times, number="x")._repr_svg_()
