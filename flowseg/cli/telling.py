"""What a command says as its nodes run."""

import sys
from collections.abc import Sequence

from flowseg.cli.options import print_table
from flowseg.graph.engine.observing import Observer, Record


class Notes(Observer):
    def planned(self, subject: str, nodes: Sequence[str]) -> None:
        self.subject = subject

    def noted(self, node: str, text: str) -> None:
        print(f'{self.subject}: node "{node}": {text}', file=sys.stderr)


class Explanation(Notes):
    """Why each node of the last run ran."""

    def planned(self, subject: str, nodes: Sequence[str]) -> None:
        super().planned(subject, nodes)
        self.records: dict[str, Record] = {}

    def finished(self, node: str, record: Record) -> None:
        self.records[node] = record

    def print(self) -> None:
        print(self.subject)
        rows = ([node, record.status, record.reason] for node, record in self.records.items())
        print_table(rows, "  ")
