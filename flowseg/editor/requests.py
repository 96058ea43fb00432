"""All that the page can ask for. Each request is checked against its method's signature."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
from pydantic import Field, JsonValue

from flowseg.compose.catalogue import known_nodes
from flowseg.draft import Draft
from flowseg.editor import describing
from flowseg.editor.album import Album
from flowseg.editor.live import Live, Scene
from flowseg.editor.outbox import Message, Outbox
from flowseg.editor.saving import Earlier, Saver
from flowseg.editor.sketches import Sketches
from flowseg.editor.workspace import Painted, Work, Workspace
from flowseg.errors import FlowsegError, PipelineError, UsageError
from flowseg.graph.language.document import parse_scalar
from flowseg.values import Stroke

Method = TypeVar("Method", bound=Callable[..., Any])
Whole = Annotated[int, Field(ge=0)]
Samples = Annotated[int, Field(ge=1, le=4096)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]

_CHANGES: dict[str, Callable[..., None]] = {}
_QUESTIONS: dict[str, Callable[..., Message | None]] = {}


def _change(method: Method) -> Method:
    """The page is told the new state after it, and what follows from that is run."""
    _CHANGES[method.__name__] = pydantic.validate_call(method)
    return method


def _question(method: Method) -> Method:
    _QUESTIONS[method.__name__] = pydantic.validate_call(method)
    return method


class Requests:
    def __init__(self, draft: Draft, album: Album) -> None:
        self.album, self.outbox = album, Outbox()
        earlier = Earlier.of(draft, album)
        self.sketches = Sketches(album, earlier.examples, earlier.names)
        classes = self.sketches.first_classes() if album.examples_port else ()
        self.workspace = Workspace(Work(draft, draft, classes))
        self.live = Live(album, self.sketches, self.outbox)
        self.saver = Saver(self.workspace.work, album, self.live.teacher, earlier.files)
        self._heard = 0
        self._tell_pictures()
        self._refresh(0)

    async def answer(self, text: str) -> None:
        """The text is JSON: a number for the answer to bear, a method's name and its arguments."""
        number, answer = 0, None
        try:
            number, name, arguments = _REQUEST.validate_json(text)
            if name in _QUESTIONS:
                answer = await asyncio.to_thread(_QUESTIONS[name], self, **arguments)
            elif name in _CHANGES:
                _CHANGES[name](self, **arguments)
                self._refresh(number)
            else:
                raise UsageError(f"There is no request {name!r:.40}.")
        except PipelineError as error:
            answer = {"error": " ".join(f"{each.text} {each.mend}" for each in error.problems)}
        except (FlowsegError, OSError, pydantic.ValidationError) as error:
            answer = {"error": str(error)}
        self._heard = number
        self.outbox.post(f"answer {number}", answer or {}, lasts=False)

    def tell_activity(self) -> None:
        self.outbox.post("activity", {"request": self._heard, **self.live.activity()})

    def _tell_pictures(self) -> None:
        pictures = [{"name": Path(p.name).name, "path": p.name} for p in self.album.pictures]
        self.outbox.post("pictures", {"pictures": pictures, "hasTruth": bool(self.album.truths)})

    def take_picture(self, name: str, content: bytes) -> int:
        index = self.album.add(name, content)
        self.sketches.pair_again(self.album)
        self._tell_pictures()
        return index

    def _refresh(self, request: int) -> None:
        space = self.workspace
        self.live.show(Scene(space.picture, space.view, space.pinned), request)
        self._tell_state()

    def _tell_state(self) -> None:
        space, work = self.workspace, self.workspace.work
        for node in {step.node for step in work.draft.spec.steps.values() if step.node}:
            self.outbox.post(f"declaration {node.name}", describing.declaration_of(node))
        teaching = self.album.examples_port and {
            "classes": [each._asdict() for each in work.classes],
            "pictures": self.sketches.pictures(work),
            "unpaired": [path.name for path in self.sketches.unpaired],
        }
        state = describing.graph_of(work.draft) | {
            "title": Path(self.saver.file.name).name,
            "hasFile": bool(self.saver.file.path),
            "isSaved": self.saver.is_saved(work),
            "canUndo": bool(space.earlier),
            "canRedo": bool(space.undone),
            "picture": space.picture,
            "selected": space.selected,
            "viewed": space.view.node,
            "pinned": space.pinned and (space.pinned.node or "result"),
            "teaching": teaching,
        }
        self.outbox.post("state", state)

    @property
    def _draft(self) -> Draft:
        return self.workspace.work.draft

    def _edit(self, draft: Draft, gesture: int | None = None) -> None:
        """A node that is new becomes the selected one."""
        for name in draft.spec.steps.keys() - self._draft.spec.steps.keys():
            self.workspace.selected = name
        self.workspace.change(self.workspace.work.with_draft(draft), gesture)

    def _known_picture(self, index: int) -> int:
        if index >= len(self.album.pictures):
            raise UsageError(f"There is no picture {index}.")
        return index

    @_change
    def set(self, node: str, key: str, value: JsonValue, gesture: int | None = None) -> None:
        """A setting or a port."""
        self._require_harmless(node, key, value)
        self._edit(self._draft.set(node, **{key: value}), gesture)

    @_change
    def type(self, node: str, key: str, text: str) -> None:
        """A setting, as it would be written in a file."""
        self.set(node, key, parse_scalar(text, key))

    def _require_harmless(self, name: str, key: str, value: JsonValue) -> None:
        node = self._draft.node(name)
        if key not in node.ports and key not in node.defaults:
            raise UsageError(f'{node.name} has no setting "{key}".')
        if key in node.code_settings:
            raise UsageError(f'"{key}" names code, so it can be changed only in the file.')
        if key in node.path_settings and value != self._draft.defaults(name).get(key):
            folders = {self._draft.folder.resolve(), *self.album.folders}
            for text in _texts_in(value):
                if not _lies_within(self._draft.folder, text, folders):
                    raise UsageError(f"{text} is outside the folders of the pipeline and pictures.")

    @_change
    def swap(self, node: str, use: str) -> None:
        self._edit(self._draft.swap(node, use).skip(node, False))

    @_change
    def skip(self, node: str, is_skipped: bool) -> None:
        self._edit(self._draft.skip(node, is_skipped))

    @_change
    def add(self, use: str) -> None:
        self._edit(self._draft.add(use, self.workspace.selected))

    @_change
    def insert(self, use: str, node: str | None, port: str) -> None:
        self._edit(self._draft.insert(use, node, port))

    @_change
    def remove(self, node: str) -> None:
        self._edit(self._draft.remove(node))

    @_change
    def output(self, name: str, source: str) -> None:
        self._edit(self._draft.output(**{name: source}))

    @_change
    def undo(self) -> None:
        self.workspace.undo()

    @_change
    def redo(self) -> None:
        self.workspace.redo()

    @_change
    def select(self, node: str | None) -> None:
        self.workspace.selected = node

    @_change
    def hold_result(self, holds: bool) -> None:
        self.workspace.holds_result = holds

    @_change
    def pin(self, is_pinned: bool) -> None:
        self.workspace.pinned = self.workspace.view if is_pinned else None

    @_change
    def open(self, picture: Whole) -> None:
        self.workspace.picture = self._known_picture(picture)

    @_change
    def paint(
        self,
        picture: Whole,
        label: Whole,
        radius: Annotated[float, Field(gt=0, le=2000)],
        points: Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(min_length=1)],
    ) -> None:
        work, screen = self.workspace.work, self.live.screen
        if not work.classes or (label and label not in (each.label for each in work.classes)):
            raise UsageError("Add a class to paint in.")
        if not (screen.photo and screen.index == picture):
            raise UsageError("That picture is not open.")
        self.album.example_name(picture)  # so that strokes which cannot be saved are not made
        painted = Painted(picture, screen.photo.shape, Stroke(label, radius, points))
        self.workspace.change(replace(work, strokes=(*work.strokes, painted)))

    @_change
    def add_class(self) -> None:
        if not self.album.examples_port:
            raise UsageError("This pipeline takes no examples.")
        work = self.workspace.work
        self.workspace.change(replace(work, classes=(*work.classes, self.sketches.new_class(work))))

    @_change
    def name_class(
        self, label: int, name: Annotated[str, Field(min_length=1, max_length=200)]
    ) -> None:
        work = self.workspace.work
        if any(each.name == name and each.label != label for each in work.classes):
            raise UsageError(f'There is a class "{name}" already.')
        classes = (
            each._replace(name=name) if each.label == label else each for each in work.classes
        )
        self.workspace.change(replace(work, classes=tuple(classes)))

    @_change
    def remove_class(self, label: int) -> None:
        work = self.workspace.work
        classes = tuple(each for each in work.classes if each.label != label)
        self.workspace.change(replace(work, classes=classes))

    @_question
    def look(
        self, picture: int, box: tuple[Whole, Whole, Whole, Whole], width: Samples, height: Samples
    ) -> None:
        self.live.screen.look(picture, box, width, height)

    @_question
    def look_at_strip(self, pictures: Annotated[list[Whole], Field(max_length=100)]) -> None:
        self.live.show_strip(list(map(self._known_picture, pictures)))

    @_question
    def probe(self, x: Whole, y: Whole) -> Message:
        return self.live.screen.probe(x, y)

    @_question
    def swaps(self, node: str) -> Message:
        return _summaries(self._draft.swaps(node))

    @_question
    def insertions(self, node: str | None, port: str) -> Message:
        return _summaries(self._draft.insertions(node, port))

    @_question
    def additions(self) -> Message:
        return _summaries(sorted(known_nodes()))

    @_question
    def sources(self, node: str | None) -> Message:
        """Those that fit each port of a node, or each output."""
        ports = self._draft.spec.outputs if node is None else self._draft.node(node).ports
        return {"ports": {port: self._draft.sources(node, port) for port in ports}}

    @_question
    def preview(self, name: str | None = None) -> Message:
        return self.saver.preview(self.workspace.work, name)

    @_question
    def save(self, name: str) -> Message:
        self.saver.save(self.workspace.work, name)
        self._tell_state()
        return self.preview()


_REQUEST = pydantic.TypeAdapter(tuple[int, str, dict[str, Any]])


def _summaries(names: list[str]) -> Message:
    known = known_nodes()
    return {"nodes": [describing.summary_of(known[name]) for name in names]}


def _texts_in(value: JsonValue) -> list[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for part in value for text in _texts_in(part)]
    return [value] if isinstance(value, str) else []


def _lies_within(start: Path, text: str, folders: "set[Path]") -> bool:
    try:
        path = (start / Path(text).expanduser()).resolve()
    except (ValueError, RuntimeError, OSError):  # a null byte, an unknown user or a loop of links
        return False
    return any(path.is_relative_to(folder) for folder in folders)
