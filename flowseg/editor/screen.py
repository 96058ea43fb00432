"""The viewer's layers, cut to what is in view. It has a thread, so zooming waits for no run."""

import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from flowseg.base import srgb
from flowseg.editor.layers import Photo, Window, figure_of, layer_of
from flowseg.editor.outbox import Message, Outbox
from flowseg.editor.worker import Worker
from flowseg.values import Depth, Examples, Features, Image, Labels, Value

_MOST_CHANNELS = 6


class Shown(NamedTuple):
    value: Value
    context: list[Value]
    """What its plot may show too."""
    is_result: bool
    request: int
    """The last of the page's that it answers."""


class Strokes(NamedTuple):
    on_picture: Callable[[int], Examples | None]
    request: int


class _Sent(NamedTuple):
    subject: object
    photo: Photo
    window: Window | None
    """None if the layer is the same through any."""


class Screen:
    def __init__(self, outbox: Outbox, failed: Callable[[str], None]) -> None:
        self.outbox, self.worker = outbox, Worker(failed)
        self._lock = threading.Lock()
        self.photo: Photo | None = None
        self.index = 0
        self._window: Window | None = None
        self._shown: dict[str, Shown | None] = {}
        self._strokes: Strokes | None = None
        self._sent: dict[str, _Sent] = {}

    def open(self, index: int, photo: Photo | None, error: str = "") -> None:
        with self._lock:
            if not (
                photo and self.photo and (index, photo.shape) == (self.index, self.photo.shape)
            ):
                self._window = None
            self.index, self.photo = index, photo
            self._shown = dict.fromkeys(("present", "pinned", "figure"))
        self.outbox.post(
            "picture", {"index": index, "shape": photo and photo.shape, "error": error}
        )
        self._refresh()

    def look(self, index: int, box: tuple[int, int, int, int], width: int, height: int) -> None:
        with self._lock:
            if not self.photo or index != self.index:
                return
            rows, columns = self.photo.shape
            left, top = min(box[0], columns - 1), min(box[1], rows - 1)
            right, bottom = min(max(box[2], left + 1), columns), min(max(box[3], top + 1), rows)
            size = min(width, right - left), min(height, bottom - top)
            self._window = Window((rows, columns), (left, top, right, bottom), *size)
        self._refresh()

    def show(self, layers: Mapping[str, Shown | None]) -> None:
        with self._lock:
            self._shown |= layers
        self._refresh()

    def show_strokes(self, strokes: Strokes) -> None:
        self._strokes = strokes
        self._refresh()

    def _refresh(self) -> None:
        self.worker.submit(self._paint)

    def _paint(self, _: threading.Event) -> None:
        with self._lock:
            index, photo, window, shown = self.index, self.photo, self._window, dict(self._shown)
        if photo is None:
            return
        window = window or Window.whole(photo.shape, 800)
        for name, subject in {"photo": photo, **shown, "strokes": self._strokes}.items():
            sent = self._sent.get(name)
            is_current = sent and sent.subject is subject and sent.photo is photo
            if not (sent and is_current and sent.window in (window, None)):
                layer: Message = {"kind": "none"}
                with self.worker.excused():
                    layer = _layer(subject, index, window, photo)
                self._sent[name] = _Sent(subject, photo, window if "box" in layer else None)
                self.outbox.post(f"layer {name}", {"picture": index, **layer})

    def probe(self, x: int, y: int) -> Message:
        """What is at one pixel of the picture."""
        with self._lock:
            photo, shown = self.photo, dict(self._shown)
        if not (photo and x < photo.shape[1] and y < photo.shape[0]):
            return {}
        point = Window(photo.shape, (x, y, x + 1, y + 1), 1, 1)
        colour = photo.pixels[y, x]
        found = {name: _reading(each.value, point) for name, each in shown.items() if each}
        own = _reading(photo.picture, point)
        if isinstance(photo.picture, Image) and not own:
            own = {"channels": dict(zip("Lab", srgb.to_lab(colour / 255).round(1).tolist()))}
        return {"colour": f"#{colour.tobytes().hex()}", "picture": own, **found}


def _layer(subject: object, index: int, window: Window, photo: Photo) -> Message:
    if isinstance(subject, Photo):
        return subject.layer(window)
    if isinstance(subject, Shown):
        layer = layer_of(subject.value, window, photo) or figure_of(subject.value, subject.context)
        return layer | {"isResult": subject.is_result, "request": subject.request}
    if isinstance(subject, Strokes):
        examples = subject.on_picture(index)
        painted = examples and layer_of(examples, window, photo)
        return (painted or {"kind": "none"}) | {"request": subject.request}
    return {"kind": "none"}


def _reading(value: Value, point: Window) -> Message:
    if isinstance(value, Labels | Features | Depth | Image) and not point.pick(value.valid).all():
        return {"masked": True}
    if isinstance(value, Labels):
        return {"label": point.pick(value.ids).item()}
    if isinstance(value, Features | Depth):
        depths = ("depth",) if len(value.data) == 1 else ("x", "y", "z")
        names = value.channels if isinstance(value, Features) else depths
        numbers = np.array([point.pick(plane).item() for plane in value.data[:_MOST_CHANNELS]])
        numbers += getattr(value, "origin", 0) if len(numbers) == 3 else 0
        return {"channels": dict(zip(names, numbers.tolist()))}
    return {}
