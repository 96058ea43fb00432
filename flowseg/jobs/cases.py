"""The inputs of one run among many."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from flowseg.errors import InputError
from flowseg.files import inputs as input_files
from flowseg.files.file import File
from flowseg.files.reading import in_memory
from flowseg.files.reading_options import Reading
from flowseg.graph.caching import codec
from flowseg.graph.caching.recipes import identify
from flowseg.graph.engine.executor import Input
from flowseg.graph.node import as_json
from flowseg.graph.plan import Plan
from flowseg.values import Value


@dataclass(frozen=True)
class Case:
    """The inputs of one run, by name. The picture is first."""

    name: str
    given: dict[str, Any]
    reading: Reading = field(default_factory=Reading)
    fault: str | None = None
    """Why it cannot run, if a partner is missing."""

    def __str__(self) -> str:
        return self.name

    @property
    def port(self) -> str:
        """The input that takes the picture."""
        return next(iter(self.given))

    def prepared(self, plan: Plan) -> dict[str, Input]:
        if self.fault:
            raise InputError(self.fault)
        try:
            return input_files.prepare(self.given, plan.inputs, self.port, self.reading, self.name)
        except InputError as error:  # of what is in memory: files are read later
            raise InputError(f"{self}: {error}") from None

    def for_another_machine(self) -> "Case":
        """With its files read here."""
        try:
            for file in self.files.values():
                file.read()
        except InputError as error:
            return replace(self, fault=self.fault or str(error))
        return self

    @property
    def files(self) -> dict[str, File]:
        return {name: file for name, file in self.given.items() if isinstance(file, File)}

    def described(self, name: str) -> dict[str, Any]:
        """An input as run.json has it."""
        given = self.given[name]
        if isinstance(given, File):
            return {"path": str(given), "sha256": given.sha256} | self._options(name)
        return {"sha256": digest_of(given)} | self._options(name)

    def _options(self, name: str) -> dict[str, Any]:
        how = self.given[name].reading if name in self.files else self.reading
        options: dict[str, Any] = {}
        if name == self.port:
            options = {"page": how.page, "bits": how.bits, "band_axis": how.band_axis}
        if name == "mask":
            options["mask_keeps"] = as_json(how.mask_keeps)
        return {key: value for key, value in options.items() if value is not None}

    def is_like(self, described: Mapping[str, Mapping[str, Any]]) -> bool:
        """Whether an earlier run read this picture in the same way, with the same partners."""
        if self.fault or described.keys() != self.given.keys():
            return False
        for name, then in described.items():
            try:
                now = self._options(name) if name == self.port else self.described(name)
            except InputError:
                return False
            unimportant = {"path", "sha256"} if name == self.port else {"path"}
            if any(now.get(key) != then.get(key) for key in {*now, *then} - unimportant):
                return False
        return True


class Cases(ABC):
    """Many, each made when it is needed."""

    names: list[str]

    @abstractmethod
    def __getitem__(self, index: int) -> Case: ...

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Case]:
        return (self[index] for index in range(len(self)))


def digest_of(given: Any) -> str | None:
    """Of a value, an array or a Pillow image. None if it is none of those."""
    if isinstance(given, Value):
        return identify(given)
    if isinstance(given, np.ndarray) and not isinstance(given, np.ma.MaskedArray):
        parts: Any = np.asarray(given)
    else:
        try:
            raw = in_memory(given)
        except InputError:
            return None
        parts = raw.samples, raw.alpha, raw.present, raw.palette
    with suppress(codec.UnstorableError):
        return codec.digest(parts)
    return None
