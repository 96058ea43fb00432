"""The label of a truth that is not scored."""

from collections.abc import Iterable
from contextlib import suppress

from flowseg.errors import InputError, UsageError
from flowseg.files.reading import truth_holds
from flowseg.files.reading_options import Stored
from flowseg.jobs.cases import Case


def check_ignored(cases: Iterable[Case], ignore: Stored | None) -> None:
    """A label to ignore that no truth has is a slip, which would leave the void to be scored."""
    if ignore is None:
        return
    is_any_read = False
    for case in cases:
        with suppress(InputError):  # reported with that picture's results
            if not case.fault and "truth" in case.given:
                if truth_holds(case.given["truth"], ignore):
                    return
                is_any_read = True
    if is_any_read:
        raise UsageError(
            f"No truth has the label {ignore} that is to be ignored. "
            "In a colour truth, give the colour, as in --ignore '#e0e0c0'."
        )
