"""Channel names, which are checked wherever two values meet."""

from collections.abc import Sequence

from flowseg.errors import InputError


def indices_of(wanted: Sequence[str], channels: Sequence[str], holder: str) -> list[int]:
    """Where each wanted channel is among the `channels` of a value called `holder`."""
    if missing := [name for name in wanted if name not in channels]:
        raise InputError(
            f'channel "{missing[0]}" is needed, but the {holder} have only {", ".join(channels)}.'
        )
    return [channels.index(name) for name in wanted]


def are_names(channels: Sequence[str]) -> bool:
    is_text = isinstance(channels, tuple) and all(isinstance(name, str) for name in channels)
    return is_text and len(set(channels)) == len(channels) > 0
