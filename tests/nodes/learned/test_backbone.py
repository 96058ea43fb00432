import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from hypothesis import strategies as st

import flowseg
from flowseg import nodes
from flowseg.base import threads
from flowseg.errors import FlowsegError
from flowseg.graph.caching import libraries
from flowseg.testing import check_node
from flowseg.values import Image
from tests.helpers import COFFEE, ROOT, coffee, computed, python, read_json, segment

learned = pytest.mark.learned


def alone(model, **settings):
    pipeline = flowseg.Pipeline({"image": Image})
    return pipeline.add("net", "backbone", image="image", model=str(model), **settings).output(
        features="net"
    )


def test_without_the_extra_the_message_names_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    ran = cli("run", "regions-learned", COFFEE)
    assert ran.status == 2
    assert '"learned" extra' in ran.err
    assert not Path("flowseg-out/coffee").exists()


@learned
def test_it_passes_check_node(tiny):
    settings = {"model": str(tiny()), "device": "cpu", "patches": st.integers(1, 60)}
    with threads.limit(1):  # PyTorch's last digits depend on its threads
        check_node(nodes.backbone, settings=settings, examples=30)


@learned
@pytest.mark.parametrize("name", ["facebook/dinov2-small", "Dinov2WithRegisters"])
def test_features_are_those_that_transformers_computes_in_a_whole_pass(tiny, name):
    import torch
    import transformers

    name = name if "/" in name else str(tiny(kind=name))
    model, heard = transformers.AutoModel.from_pretrained(name), []
    for layer in model.encoder.layer[-2:]:
        for part in (layer.attention.q_proj, layer.attention.k_proj):
            part.register_forward_hook(lambda module, given, out: heard.append(out[0, -96:]))
    pixels = np.asarray(PIL.Image.fromarray(coffee()).resize((168, 112))) / 255
    pixels = (pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.no_grad():
        model(torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None])
    expected = np.hstack([part / part.norm(dim=1, keepdim=True) / 2 for part in heard])
    found = nodes.backbone(Image(coffee()), model=name, patches=96, device="cpu")
    assert found.shape == (8, 12)
    assert np.linalg.norm(found.planar.T - expected, axis=1).max() < 1e-3


@learned
@pytest.mark.parametrize(
    ("shape", "grid"), [((1, 1), (1, 1)), ((40, 80), (10, 20)), ((2, 9000), (1, 300))]
)
def test_any_shape_gets_a_grid_within_the_budget(tiny, shape, grid):
    image = Image(np.zeros((*shape, 3), np.uint8))
    assert nodes.backbone(image, model=tiny(), patches=300).shape == grid


@learned
@pytest.mark.parametrize("folder", ["tiny", "models/tiny", "./models/my tiny"])
def test_other_weights_in_the_same_folder_are_a_miss(tiny, folder):
    tiny(folder)
    first, again = (alone(folder).run(image=coffee(8)) for _ in range(2))
    tiny(folder, seed=1)
    other = alone(folder).run(image=coffee(8))
    assert [computed(each) for each in (first, again, other)] == [["net"], [], ["net"]]
    assert not np.allclose(first["features"].data, other["features"].data)


@learned
def test_a_fitted_model_refuses_other_weights(tiny):
    things = flowseg.load(ROOT / "examples/things.yaml").set("backbone", model=tiny())
    flowseg.fit(things, [coffee(8)], "model.json", classes=3)
    assert segment("apply-model", coffee(8), model="model.json").max() == 3
    tiny(seed=1)
    with pytest.raises(FlowsegError, match="fit it again"):
        segment("apply-model", coffee(8), model="model.json")


@learned
def test_another_pytorch_is_a_miss(tiny, monkeypatch):
    pipeline = alone(tiny())
    pipeline.run(image=coffee(8))
    versions = libraries.optional_versions(*nodes.backbone.needs)
    assert {"safetensors", "torch", "transformers"} <= set(versions)
    monkeypatch.setitem(versions, "torch", "99")
    assert computed(pipeline.run(image=coffee(8))) == ["net"]


@learned
def test_a_cached_run_does_not_import_pytorch_and_records_the_weights(tiny):
    tiny()
    pipeline = "flowseg.load('regions-learned').set('backbone', model='tiny')"
    script = f"import sys, flowseg; flowseg.run_batch({pipeline}, [{str(COFFEE)!r}], sys.argv[1])"
    script += "; print('torch' in sys.modules)"
    assert [python("-c", script, folder) for folder in "ab"] == ["True\n", "False\n"]
    before = read_json("b/coffee/run.json")["read"]["backbone"]["fetched files"]
    tiny(seed=1)
    python("-c", script, "b")
    assert read_json("b/coffee/run.json")["read"]["backbone"]["fetched files"][1] != before[1]


@learned
def test_it_loads_once_and_keeps_to_the_thread_budget(tiny):
    import torch

    from flowseg.nodes.learned import network

    folder, counts = tiny(), []
    loads, before = network._loaded.cache_info().misses, torch.get_num_threads()

    def run(budget):
        with threads.limit(budget):
            return nodes.backbone(Image(coffee(8)), model=folder)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, [1] * 4))
    assert network._loaded.cache_info().misses == loads + 1
    spy = torch.nn.modules.module.register_module_forward_hook
    with spy(lambda *_: counts.append(torch.get_num_threads())):
        for budget in (3, 1):
            counts.clear()
            run(budget)
            assert set(counts) == {budget}
            assert torch.get_num_threads() == before


def _changing_config(**changes):
    def change(folder):
        config = folder / "config.json"
        config.write_text(json.dumps(read_json(config) | changes))

    return change


@learned
@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda folder: folder.rename("elsewhere"), "is not a folder"),
        (
            lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"),
            "has no model.safetensors",
        ),
        (lambda folder: (folder / "model.safetensors").write_text("half"), "cannot be used"),
        (lambda folder: (folder / "config.json").write_text("[]"), "cannot be used"),
        (_changing_config(model_type="bert"), 'type "bert"'),
        (_changing_config(num_hidden_layers=4), "different models"),
        (_changing_config(num_hidden_layers=2), "different models"),
        (_changing_config(hidden_size=32), "different models"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(tiny, spoil, said):
    spoil(folder := tiny())
    with pytest.raises(FlowsegError, match=said) as raised:
        alone(folder).run(image=coffee(8))
    assert "Traceback" not in str(raised.value)


@learned
def test_a_model_cannot_bring_its_own_code(tiny):
    folder = tiny()
    plain = nodes.backbone(Image(coffee(8)), model=folder)
    (folder / "own.py").write_text("open('ran', 'w')")
    _changing_config(
        auto_map={"AutoModel": "own.Model", "AutoConfig": "own.Config"},
        attn_implementation="./own",
        transformers_weights="own.py",
    )(folder)
    assert (nodes.backbone(Image(coffee(8)), model=folder).data == plain.data).all()
    assert not Path("ran").exists()


@learned
def test_it_goes_to_a_gpu_if_there_is_one(monkeypatch):
    import torch

    from flowseg.nodes.learned.network import _chosen

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: "cuda")
    assert [_chosen(each) for each in ("auto", "gpu", "cpu")] == ["cuda", "cuda", "cpu"]
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
    assert _chosen("auto") == "cpu"
    with pytest.raises(FlowsegError, match="no GPU"):
        _chosen("gpu")


@learned
def test_learned_features_join_taught_classes_on_their_own_grid(tiny):
    pipeline = flowseg.load("taught").add(
        "backbone", "backbone", image="image", model=tiny(), patches=64
    )
    pipeline = pipeline.add("components", "principal_components", features="backbone", count=4)
    picture = coffee(4)
    truth = 1 + (picture[..., 0] > 150)
    model = flowseg.fit(
        pipeline.set("features", more="components"), [picture], inputs={"examples": [truth]}
    ).model
    assert model.classifier.channels[-4:] == ("pc1", "pc2", "pc3", "pc4")
    assert (
        flowseg.load("apply-model").run(image=picture, model=model)["labels"] == truth
    ).mean() > 0.9
