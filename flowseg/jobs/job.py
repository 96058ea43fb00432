"""What a command does for each case."""

from abc import ABC, abstractmethod
from typing import Any, Generic, NamedTuple, TypeVar

from flowseg.errors import FlowsegError
from flowseg.graph.engine.executor import Outcome
from flowseg.graph.plan import Plan
from flowseg.jobs.cases import Case

Product = TypeVar("Product")


class Job(ABC, Generic[Product]):
    """It runs a plan, and makes a product of the outcome. It may be sent to another machine."""

    plan: Plan
    history = ""
    keep_going = False
    uncached = frozenset[str]()
    """As for the Executor."""

    @property
    def weight(self) -> float:
        """About how many runs of a pipeline one case is worth."""
        return 1

    @property
    def particulars(self) -> Any:
        """As JSON, all that a product depends on besides the plan and the case."""
        return None

    def warm_up(self) -> None:
        """Do what no node should be charged for."""

    @abstractmethod
    def product(self, case: Case, outcome: Outcome) -> Product: ...

    def journal_entry(self, product: Product) -> Any:
        """As JSON, what a run that resumes needs of a product. None has it made again."""
        return None


class Done(NamedTuple, Generic[Product]):
    """What became of a case: it has a product, an error, or an entry from an interrupted run."""

    case: Case
    product: Product | None = None
    error: FlowsegError | None = None
    signature: str | None = None
    entry: Any = None
