"""Whatever the text, the answer is a pipeline or a clear error."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flowseg
from flowseg.compose.catalogue import BUILT_IN
from flowseg.errors import PipelineError


def refused(message, **files):
    for name, text in files.items():
        Path(f"{name}.yaml").write_text(text)
    with pytest.raises(PipelineError, match=message):
        flowseg.load(f"{next(iter(files))}.yaml")


def test_an_oversized_file():
    refused("limit of 1 MB", big="#" * 1_000_001)


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}]}}"])
def test_an_alias_bomb(form):
    lines = [f"a{i}: &a{i} " + form.format(", ".join([f"*a{i - 1}"] * 9)) for i in range(1, 14)]
    refused("aliases expand past", bomb="\n".join(["a0: &a0 {k: v}", *lines]))


@pytest.mark.parametrize("text", ["[" * 100_000, "a: &a [*a]", "- " * 50_000])
def test_deep_nesting(text):
    refused("limit of 32 levels", deep=text)


def test_files_that_include_themselves():
    refused("a.yaml -> a.yaml", a="extends: ./a.yaml")
    refused("a.yaml -> b.yaml -> a.yaml", a="extends: b.yaml", b="nodes: {n: {use: a.yaml}}")


def test_a_long_chain_of_files():
    refused("limit of 32 levels", **{f"f{i}": f"extends: f{i + 1}.yaml" for i in range(40)})


def test_an_include_bomb():
    def level(i):
        uses = {f"n{k}": {"use": f"f{i + 1}.yaml" if i < 9 else "kotera"} for k in range(9)}
        return json.dumps({"nodes": uses})

    refused("past the limit|more than the limit", **{f"f{i}": level(i) for i in range(10)})


def test_too_many_nodes():
    nodes = {f"n{i}": {"use": "to_lab"} for i in range(10_001)}
    with pytest.raises(PipelineError, match="limit of 10,000 nodes"):
        flowseg.Pipeline().extend({"nodes": nodes})


def load_or_refuse(content):
    Path("fuzz.yaml").write_bytes(content)
    with suppress(PipelineError):
        pipeline = flowseg.load("fuzz.yaml")
        assert pipeline.plan().wanted
        pipeline.save("again.yaml")
        assert flowseg.load("again.yaml") == pipeline


WORDS = [
    *(
        "extends",
        "inputs",
        "nodes",
        "outputs",
        "use",
        "in",
        "with",
        "skip",
        "format",
        "description",
    ),
    *("kotera", "fuzz.yaml", "image", "Image", "lab", "to_lab", "density", "bayes", "labels"),
    *("seeds", "em.curve", "trimmed_em", "a/b", "bandwidth", "channels", "density.scale", "", "."),
    *("\0", "/", "\ud800"),
]
TOKENS = [
    *WORDS[:-1],
    *"{}[]:,-?|>&*!%@`\"'#\n\t\\ ",
    *("<<: ", "&a ", "*a", "!!int ", "!!binary ", "!!set ", "!!float ", "!!bool ", "!x ", "---\n"),
    *(
        "%YAML 1.1\n",
        "%YAML 9.9\n",
        "1e999",
        ".nan",
        "0x",
        "0o9",
        "1_",
        "2001-99-99",
        "=",
        "~",
        "null",
    ),
    *('"\\U99999999"', '"\\ud800"', "9" * 5000),
]
words = st.sampled_from(WORDS)
trees = st.recursive(
    words | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
)
entries = st.dictionaries(st.sampled_from(["use", "in", "with", "skip"]), words | trees, max_size=3)
many = settings(max_examples=5 * settings().max_examples)


@many
@given(st.binary() | st.lists(st.sampled_from(TOKENS)).map(lambda parts: "".join(parts).encode()))
def test_fuzz_text(content):
    load_or_refuse(content)


@many
@given(
    st.sampled_from(list(BUILT_IN.values())),
    st.lists(
        st.tuples(st.integers(0, 999), st.integers(0, 9), st.sampled_from(TOKENS)), max_size=3
    ),
)
def test_fuzz_real_files(path, edits):
    text = path.read_text()
    for place, length, token in edits:
        place %= len(text)
        text = text[:place] + token + text[place + length :]
    load_or_refuse(text.encode())


@many
@given(
    st.dictionaries(words, entries | trees, max_size=3), st.dictionaries(words, trees, max_size=1)
)
def test_fuzz_structure(nodes, rest):
    load_or_refuse(json.dumps({"extends": "kotera", "nodes": nodes} | rest).encode())
