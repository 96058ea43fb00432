"""A command's pictures, each with the other inputs that go with it."""

import copy
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from flowseg.errors import InputError, UsageError
from flowseg.files import formats, hierarchies
from flowseg.files import inputs as input_files
from flowseg.files.file import File
from flowseg.files.finding import find_files
from flowseg.files.pairing import NoPartnerError, Partners, cores_of
from flowseg.files.reading_options import Reading
from flowseg.graph.plan import Plan
from flowseg.jobs.cases import Case, Cases
from flowseg.jobs.listing import (
    Listed,
    Pictures,
    as_file_name,
    collected,
    entries_of,
    is_path,
    listed_in_memory,
)
from flowseg.jobs.one_for_each import by_name, is_one_for_each
from flowseg.jobs.result_folders import is_result
from flowseg.values import Hierarchy, Labels


class Sources(Cases):
    """The pictures go to the first of the pipeline's inputs that is not given by name."""

    def __init__(
        self,
        plan: Plan,
        pictures: Pictures,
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
        self.partners = {
            name: Partners(given) for name, given in self.named.items() if is_path(given)
        }

        kind = plan.inputs[self.port]
        entries = entries_of(pictures, stacks=kind is not Labels)  # those would be a volume
        if isinstance(entries, dict) or not all(map(is_path, entries)):
            self.pictures = listed_in_memory(entries)
        elif kind in input_files.READERS:
            suffixes = hierarchies.SUFFIXES if kind is Hierarchy else formats.SUFFIXES
            found = find_files(entries, never=never, unless_named=unless_named, suffixes=suffixes)
            self.pictures = [Listed(str(path), path) for path in self._without_partners(found)]
        else:
            raise UsageError(f"{kind.__name__} cannot be read from a file.")
        self.names = [picture.name for picture in self.pictures]

        if any(each.is_folder for each in self.partners.values()):
            self._require_names()
        for partners in self.partners.values():
            partners.expect(map(self._paired_as, self.pictures))
        if all(map(self._is_own_mask, self.pictures)):
            raise UsageError("A picture cannot be its own mask. Give the masks' file or folder.")
        self.for_each: dict[str, dict[str, Any]] = {}
        """The inputs that were given as a dict or a list, by their pictures' names."""
        self.in_order: set[str] = set()
        """Those of them that are paired by their places."""
        for name, given in self.named.items():
            if is_one_for_each(given, len(self)):
                self.for_each[name] = self._paired(name, collected(given), entries)

    def _without_partners(self, found: list[Path]) -> list[Path]:
        """Masks often sit in a subfolder of the pictures, or beside them as x_mask.png."""
        own = [p for p in found if not any(each.holds(p) for each in self.partners.values())]
        stems = {path.stem for path in found}
        return own or [path for path in found if stems.isdisjoint(cores_of(path.stem))]

    def _paired_as(self, picture: Listed) -> Path:
        return self.known_as(picture.path) if picture.path else as_file_name(picture.name)

    def _is_own_mask(self, picture: Listed) -> bool:
        if picture.path and "mask" in self.partners:
            with suppress(InputError):
                return _is_file_of(picture, self.partners["mask"].of(picture.path))
        return False

    def _require_names(self) -> None:
        if not all(picture.is_named for picture in self.pictures):
            raise UsageError(
                "Pictures in a list have no names to be paired by. "
                "Give them in a dict by name, or give what goes with them in a list too."
            )

    def _paired(
        self, name: str, given: list[Any] | dict[str, Any], entries: Iterable[Any]
    ) -> dict[str, Any]:
        if isinstance(given, dict):
            self._require_names()
            return by_name(given, {each.name: self._paired_as(each) for each in self.pictures})
        self.in_order.add(name)
        paths = [picture.path for picture in self.pictures if picture.path]
        if paths and paths != list(map(Path, entries)):
            raise UsageError(
                f'A list for "{name}" needs the pictures listed one by one. Give a dict by name.'
            )
        if len(given) != len(self):
            advice = " Give a stack of three axes as list(stack)." if len(self) == 1 else ""
            raise UsageError(
                f'"{name}" has {len(given)}, but the pictures are {len(self)}.{advice}'
            )
        return dict(zip(self.names, given))

    def without(self, *names: str) -> "Sources":
        """The same pictures, without some of their other inputs."""
        fewer = copy.copy(self)
        fewer.named = {name: given for name, given in self.named.items() if name not in names}
        return fewer

    def parted_by(self, name: str) -> tuple["Sources", "Sources"]:
        """The pictures that have this input, and those that lack it, which then go without."""
        having, lacking = self.without(), self.without(name)
        having.pictures, lacking.pictures = [], []
        for picture in self.pictures:
            (lacking if self._lacks(name, picture) else having).pictures.append(picture)
        for part in (having, lacking):
            part.names = [picture.name for picture in part.pictures]
        return having, lacking

    def _lacks(self, name: str, picture: Listed) -> bool:
        try:
            partner = self._partner(name, picture)
        except InputError as error:  # any other is reported when the picture runs
            return isinstance(error, NoPartnerError)
        return isinstance(partner, File) and _is_file_of(picture, Path(partner.path))

    def has_one_for_each(self, name: str) -> bool:
        return name in self.for_each or (name in self.partners and self.partners[name].is_folder)

    def __getitem__(self, index: int) -> Case:
        return self.case_of(self.pictures[index])

    def case_of(self, picture: Listed) -> Case:
        own = File.under(self.reading, picture.path) if picture.path else picture.given
        try:
            if self._is_own_mask(picture):
                raise InputError(f"{picture.name}: it has no mask but itself.")
            others = {name: self._partner(name, picture) for name in self.named}
        except InputError as error:
            return Case(picture.name, {self.port: own}, self.reading, str(error))
        return Case(picture.name, {self.port: own} | others, self.reading)

    def _partner(self, name: str, picture: Listed) -> Any:
        if name in self.partners:
            partner: Any = self.partners[name].of(self._paired_as(picture))
        elif name in self.for_each:
            partner = self.for_each[name].get(picture.name)
        else:
            partner = self.named[name]
        if partner is None:
            raise NoPartnerError(
                f'{picture.name}: "{name}" has nothing for it. A name that several pictures share '
                "counts for none."
            )
        return File.under(self.reading, partner, is_partner=True) if is_path(partner) else partner


def _is_file_of(picture: Listed, file: Path) -> bool:
    return picture.path is not None and picture.path.resolve() == file.resolve()
