"""The pictures of a batch, each with the other inputs that go with it."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flowseg.batch.records import is_result
from flowseg.errors import InputError, UsageError
from flowseg.files import inputs as input_files
from flowseg.files.file import MAX_MEGAPIXELS, File
from flowseg.files.finding import Partners, PathLike, find_files
from flowseg.graph.plan import Plan


@dataclass(frozen=True)
class Case:
    """The inputs of one run, by name. The picture is first."""

    given: dict[str, Any]
    fault: str | None = None
    """Why it cannot run, if a partner is missing."""

    def __str__(self) -> str:
        return str(next(iter(self.given.values())))

    def prepared(self, plan: Plan) -> dict[str, Any]:
        if self.fault:
            raise InputError(self.fault)
        return input_files.prepare(self.given, plan.inputs)

    @property
    def files(self) -> dict[str, File]:
        return {name: file for name, file in self.given.items() if isinstance(file, File)}


class Sources:
    """The pictures go to the first of the pipeline's inputs that is not given by name."""

    def __init__(
        self,
        plan: Plan,
        pictures: PathLike | Iterable[PathLike],
        named: Mapping[str, Any] | None = None,
        *,
        page: int | None = None,
        max_megapixels: float = MAX_MEGAPIXELS,
        never: Callable[[Path], bool] = lambda path: False,
        unless_named: Callable[[Path], bool] = is_result,
        known_as: Callable[[Path], Path] = lambda path: path,
    ) -> None:
        """`never` leaves files out, and `unless_named` those that only a search found.

        `known_as` gives the name under which a file is paired.
        """
        self.named, self.page, self.max_megapixels = dict(named or {}), page, max_megapixels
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
        self.paths = find_files(pictures, never=never, unless_named=unless_named)
        # Masks often sit in a subfolder of the pictures.
        own = [p for p in self.paths if not any(each.holds(p) for each in self.partners.values())]
        if not own and "mask" in self.partners and self.partners["mask"].holds(self.paths[0]):
            raise UsageError(
                "A picture cannot be its own mask. Keep masks in a folder of their own."
            )
        self.paths, self.known_as = own or self.paths, known_as
        self.folders_by_stem: dict[str, set[Path]] = defaultdict(set)
        for name in map(known_as, self.paths if self.partners else ()):
            self.folders_by_stem[name.stem].add(name.parent)

    def __len__(self) -> int:
        return len(self.paths)

    def cases(self, paths: Iterable[Path] | None = None, *, send: bool = False) -> Iterator[Case]:
        """With `send`, files are read here, for workers that do not share this disk."""
        for path in self.paths if paths is None else paths:
            given = {self.port: File(path, self.page, self.max_megapixels)} | self.named
            fault = None
            try:
                for name, partners in self.partners.items():
                    known = self.known_as(path)
                    partner = partners.of(
                        known, has_namesakes=len(self.folders_by_stem[known.stem]) > 1
                    )
                    given[name] = File(partner, None, self.max_megapixels)
                for file in Case(given).files.values() if send else ():
                    file.read()
            except InputError as error:
                fault = str(error)
            yield Case(given, fault)
