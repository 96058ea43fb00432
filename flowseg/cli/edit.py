import signal
import sys
import time
import webbrowser
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import flowseg
from flowseg.cli import options

if TYPE_CHECKING:
    from flowseg.draft import Draft


@partial(options.reads_pictures, without=("cache", "jobs", "scheduler"))
def edit(
    arguments: Annotated[
        options.Texts,
        typer.Argument(
            metavar="[PIPELINE] [PICTURE...]", help="By default, colours on sample pictures."
        ),
    ] = None,
    truth: Annotated[Path | None, typer.Option(help="Score against this file or folder.")] = None,
    ignore: options.Ignore = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    classes: options.Classes = None,
    settings: options.Settings = None,
    swaps: options.Swaps = None,
    skips: options.Skips = None,
    plugins: options.Plugins = None,
    **shared: Any,
) -> None:
    """Compose and tune a pipeline on a live page."""
    from flowseg.editor import Editor

    name, *pictures = arguments or ["colours"]
    if options.names_pictures(name):
        name, pictures = "colours", [name, *pictures]
    options.load_plugins(plugins)
    draft = _edited(flowseg.Draft.open(name), classes, settings, swaps, skips)
    editor = Editor(draft, pictures, truth=truth, ignore=ignore, port=port, **shared)
    sys.setswitchinterval(0.0005)  # or one thread's Python holds up each step of another's
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), editor:
        print(editor.address, flush=True)
        print("The editor is at that address, for you alone. Ctrl-C stops it.", file=sys.stderr)
        if browser:
            webbrowser.open(editor.invitation)
        _await_interrupt()
        if editor.has_unsaved_strokes and sys.stdin.isatty():
            print("\nThe strokes are not saved. Ctrl-C again loses them.", file=sys.stderr)
            _await_interrupt()
    if unsaved := editor.unsaved():
        print(f"\n{unsaved}", end="", file=sys.stderr)


def _await_interrupt() -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)


def _edited(
    draft: "Draft",
    classes: int | None,
    settings: options.Texts,
    swaps: options.Texts,
    skips: options.Texts,
) -> "Draft":
    from flowseg.compose.class_count import settings_for_count
    from flowseg.graph.address import Address

    def with_settings(draft: "Draft", values: dict[str, Any]) -> "Draft":
        for text, value in values.items():
            name, key = Address.parse(text)
            if not key:
                draft.pipeline.edit(set={text: value})  # which says how to write it
            draft = draft.set(name, **{key: value})
        return draft

    for name, use in options.pairs("--swap", swaps, "NODE=TYPE").items():
        draft = draft.swap(name, use)
    draft = with_settings(draft, options.values_of(settings))
    for name in skips or ():
        draft = draft.skip(name)
    if classes is None:
        return draft
    counted = settings_for_count(draft.pipeline.spec, classes, Path(draft.name).name)
    return with_settings(draft, counted)
