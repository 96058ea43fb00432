"""What the names in a pipeline file can stand for."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from flowseg.graph.node import AnyNode, Node
from flowseg.graph.value import Value


class Vocabulary(NamedTuple):
    nodes: Mapping[str, AnyNode]
    types: Mapping[str, type[Value]]
    pipelines: Mapping[str, Path]

    def node(self, use: object) -> AnyNode | None:
        """A node, given as itself or by name."""
        return use if isinstance(use, Node) else self.nodes.get(str(use))
