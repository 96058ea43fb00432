"""The pictures of a batch, each with the other inputs that go with it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from flowseg.batch.records import is_result
from flowseg.errors import InputError, UsageError
from flowseg.files import inputs as input_files
from flowseg.files.file import File
from flowseg.files.finding import PathLike, find_files
from flowseg.files.options import Reading
from flowseg.files.pairing import Partners, cores_of
from flowseg.graph import codec
from flowseg.graph.node import as_json
from flowseg.graph.plan import Plan
from flowseg.graph.recipes import identify
from flowseg.values import Value


@dataclass(frozen=True)
class Case:
    """The inputs of one run, by name. The picture is first."""

    given: dict[str, Any]
    reading: Reading = field(default_factory=Reading)
    fault: str | None = None
    """Why it cannot run, if a partner is missing."""

    def __str__(self) -> str:
        return str(self.given[self.port])

    @property
    def port(self) -> str:
        """The input that takes the picture."""
        return next(iter(self.given))

    def prepared(self, plan: Plan) -> dict[str, Any]:
        if self.fault:
            raise InputError(self.fault)
        return input_files.prepare(self.given, plan.inputs, self.port, self.reading)

    @property
    def files(self) -> dict[str, File]:
        return {name: file for name, file in self.given.items() if isinstance(file, File)}

    def described(self, name: str) -> dict[str, Any]:
        """An input as run.json has it."""
        given = self.given[name]
        if isinstance(given, File):
            return {"path": str(given), "sha256": given.sha256} | self._options(name)
        digest = identify(given) if isinstance(given, Value) else codec.digest(np.asarray(given))
        return {"sha256": digest} | self._options(name)

    def _options(self, name: str) -> dict[str, Any]:
        how = self.given[name].reading if name in self.files else self.reading
        options = {"page": how.page, "bits": how.bits} if name == self.port else {}
        options |= {"mask_keeps": as_json(how.mask_keeps)} if name == "mask" else {}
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


class Sources:
    """The pictures go to the first of the pipeline's inputs that is not given by name."""

    def __init__(
        self,
        plan: Plan,
        pictures: PathLike | Iterable[PathLike],
        named: Mapping[str, Any] | None,
        reading: Reading,
        *,
        never: Callable[[Path], bool] = lambda path: False,
        unless_named: Callable[[Path], bool] = is_result,
        known_as: Callable[[Path], Path] = lambda path: path,
    ) -> None:
        """`never` leaves files out, and `unless_named` those that only a search found.

        `known_as` gives the name under which a file is paired.
        """
        self.named = {name: given for name, given in (named or {}).items() if given is not None}
        self.reading, self.known_as = reading, known_as
        self.port = next((name for name in plan.inputs if name not in self.named), "")
        if not self.port:
            raise UsageError("The pipeline has no input left for the pictures.")
        input_files.check_names({self.port: None} | self.named, plan.inputs, plan.inputs)
        if plan.inputs[self.port] not in input_files.READERS:
            raise UsageError(f"{plan.inputs[self.port].__name__} cannot be read from a file.")
        self.partners = {
            name: Partners(given)
            for name, given in self.named.items()
            if isinstance(given, str | os.PathLike)
        }
        found = find_files(pictures, never=never, unless_named=unless_named)
        self.paths = self._without_partners(found)
        for partners in self.partners.values():
            partners.expect(map(known_as, self.paths))
        if "mask" in self.partners and all(map(self._is_own_mask, self.paths)):
            raise UsageError("A picture cannot be its own mask. Give the masks' file or folder.")

    def _without_partners(self, found: list[Path]) -> list[Path]:
        """Masks often sit in a subfolder of the pictures, or beside them as x_mask.png."""
        own = [p for p in found if not any(each.holds(p) for each in self.partners.values())]
        stems = {path.stem for path in found}
        return own or [path for path in found if stems.isdisjoint(cores_of(path.stem))]

    def _is_own_mask(self, picture: Path) -> bool:
        with suppress(InputError):
            return self.partners["mask"].of(picture).resolve() == picture.resolve()
        return False

    def __len__(self) -> int:
        return len(self.paths)

    def cases(self, paths: Iterable[Path] | None = None, *, send: bool = False) -> Iterator[Case]:
        return (self.case(path, send=send) for path in (self.paths if paths is None else paths))

    def case(self, path: Path, *, send: bool = False) -> Case:
        """With `send`, files are read here, for workers that do not share this disk."""
        given = {self.port: File.under(self.reading, path)} | self.named
        try:
            if "mask" in self.partners and self._is_own_mask(path):
                raise InputError(f"{path}: it has no mask but itself.")
            for name, partners in self.partners.items():
                partner = partners.of(self.known_as(path))
                given[name] = File.under(self.reading, partner, is_partner=True)
            if send:
                for file in Case(given).files.values():
                    file.read()
        except InputError as error:
            return Case(given, self.reading, str(error))
        return Case(given, self.reading)
