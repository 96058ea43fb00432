import re

from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from flowseg.graph.language.rewriting import rewritten

ALIGNED = """\
# Mine.
description: 'kept # as it is'   # one
nodes:
  lab:    {use: to_lab,  in: {image: image}}   # two
  # About the seeds.
  seeds:  {use: seeds,   in: {samples: lab}, with: {gain: 3}}

# The end.
outputs: {labels: seeds}
"""
NESTED = """\
---
nodes:
    a:   # one
        use: first
        with:
            # two
            gain: 3  # three
            list:
              - 1  # four
              - 2
            text: |
              no # comment

    b:
    c: {
        use: x,  # five
        in: {},
    }
last:"""
ANCHORED = """\
nodes:
  a: &node {use: x, with: &shared {gain: &three 3, cell: 1}}  # one
  b: {use: y, with: *shared}
  c:
    <<: *node  # two
    in: [*three, 4]
  d: {with: {<<: *shared, more: *three}}
"""


def read(content):
    return YAML(typ="safe").load(content)


def changed(text, change):
    data = read(text)
    change(data)
    return rewritten(text, data)


def test_a_value_changes_in_place():
    new = changed(ALIGNED, lambda data: data["nodes"]["seeds"]["with"].update(gain=4.5))
    assert new == ALIGNED.replace("gain: 3", "gain: 4.5")


def test_a_new_key_follows_the_last_and_not_the_comment_on_what_comes_next():
    new = changed(ALIGNED, lambda data: data["nodes"].update(tidy={"in": {"labels": "seeds"}}))
    assert new == ALIGNED.replace("3}}\n", "3}}\n  tidy: {in: {labels: seeds}}\n")


def test_the_comments_of_and_after_a_deleted_key_stay():
    new = changed(ALIGNED, lambda data: data["nodes"].pop("lab"))
    assert new == ALIGNED.replace("lab:    {use: to_lab,  in: {image: image}}   ", "")


def test_a_new_section_has_a_line_for_each_entry():
    new = rewritten("extends: x", {"extends": "x", "nodes": {"a": {"skip": True}, "b": None}})
    assert new == "extends: x\nnodes:\n  a: {skip: true}\n  b: null"


values = st.recursive(
    st.none() | st.integers(2, 9) | st.floats(2, 1e20) | st.text("a #:,{'\n\x85é", max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("pq"), inner),
    max_leaves=3,
)


@settings(max_examples=300)
@given(st.sampled_from([ALIGNED, NESTED, ANCHORED]), st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_change_reads_back_and_loses_no_comment(text, newline, data):
    wanted = unshared(read(text))
    for _ in range(data.draw(st.integers(1, 3))):
        mapping = data.draw(st.sampled_from(list(mappings_in(wanted))))
        key = data.draw(st.sampled_from([*mapping, "new"]))
        if data.draw(st.booleans()):
            mapping.pop(key, None)
        else:
            mapping[key] = data.draw(values)
    new = rewritten(text.replace("\n", newline), wanted)
    assert read(new) == wanted
    for comment in re.findall(r"# (?:[A-Z].*|one|two|three|four|five)", text):
        assert comment in new


def unshared(data):
    return {key: unshared(part) for key, part in data.items()} if isinstance(data, dict) else data


def mappings_in(data):
    if isinstance(data, dict):
        yield data
        for part in data.values():
            yield from mappings_in(part)
