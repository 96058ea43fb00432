"""The name of one setting or port of a pipeline, as users write it."""

from typing import NamedTuple


class Address(NamedTuple):
    node: str
    key: str
    """A setting or a port. It is empty in the address of a whole node."""

    @classmethod
    def parse(cls, text: str) -> "Address":
        """From "node.setting", or "outer.inner.setting" in a pipeline that is used as a node."""
        *names, key = text.split(".")
        return cls("/".join(names), key) if names else cls(text, "")

    def __str__(self) -> str:
        return f"{self.node}.{self.key}" if self.key else self.node
