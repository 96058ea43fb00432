"""Whatever is edited, a cached run equals an uncached one."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import flowseg
from tests.graph.toys import Bulky, Number, divide, inflate, plus, start, times

CODE = """
def helper(amount):
    return amount {operator} CONSTANT

def make(offset):
    def edited(number: Number, *, scale: float = {default}) -> Bulky:
        return Bulky(helper(number.amount) * scale + offset)
    return edited
"""
NAMES = ["a", "b", "c", "d", "e"]
small, positions = st.integers(1, 3), st.integers(0, len(NAMES) - 1)


class Editing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.cache = flowseg.Cache(self.folder.name, limit=120_000)
        self.namespace = {"__name__": "notebook", "Number": Number, "Bulky": Bulky, "CONSTANT": 1}
        self.input = 1
        self.uses = dict(zip(NAMES, ["edited", "inflate", "plus", "edited", "times"]))
        self.sources = dict(zip(NAMES, ["x", *NAMES]))
        self.amounts = dict.fromkeys(NAMES, 2)
        self.edit_code("+", 1, 1)

    def teardown(self):
        self.folder.cleanup()

    @rule(operator=st.sampled_from("+-*"), default=small, offset=small)
    def edit_code(self, operator, default, offset):
        exec(CODE.format(operator=operator, default=default), self.namespace)
        self.edited = flowseg.node(self.namespace["make"](offset))

    @rule(constant=small)
    def edit_constant(self, constant):
        self.namespace["CONSTANT"] = constant

    @rule(amount=small)
    def edit_input(self, amount):
        self.input = amount

    @rule(position=positions, amount=small)
    def edit_setting(self, position, amount):
        self.amounts[NAMES[position]] = amount

    @rule(position=positions, use=st.sampled_from(["edited", "inflate", "plus", "times", "divide"]))
    def swap(self, position, use):
        self.uses[NAMES[position]] = use

    @rule(position=positions, source=positions)
    def rewire(self, position, source):
        self.sources[NAMES[position]] = ["x", *NAMES][min(source, position)]

    @rule(step=st.integers(1, 4), keep=st.sampled_from([None, 0, 50, -1]))
    def damage(self, step, keep):
        for path in sorted(Path(self.folder.name).rglob("*.flowseg"))[::step]:
            if keep is None:
                path.unlink()
            else:
                path.write_bytes(path.read_bytes()[:keep])

    @invariant()
    def cached_equals_uncached(self):
        pipeline = start()
        for name, amount in self.amounts.items():
            node, given = {
                "edited": (self.edited, {}),
                "inflate": (inflate, {}),
                "plus": (plus, {"amount": amount, "other": "x"}),
                "times": (times, {"factor": amount}),
                "divide": (divide, {"by": amount}),
            }[self.uses[name]]
            pipeline = pipeline.add(name, node, number=self.sources[name], **given)
        pipeline = pipeline.output(last="e", middle="c")
        cached, uncached = (
            pipeline.run(x=Number(self.input), cache=c) for c in (self.cache, False)
        )
        assert dict(cached) == dict(uncached)


TestEditing = Editing.TestCase
TestEditing.settings = settings(max_examples=settings().max_examples // 2, stateful_step_count=30)
