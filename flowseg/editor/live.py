"""Keeping the page up to date.

One thread runs just what the viewer needs. Another does the rest once the user pauses, and gives
way as soon as they go on.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import NamedTuple

from flowseg.base import startup, threads
from flowseg.compose.report_nodes import context_of
from flowseg.editor import reports
from flowseg.editor.album import Album, stamps_of
from flowseg.editor.layers import Photo, is_on_grid
from flowseg.editor.outbox import Message, Outbox
from flowseg.editor.runs import Ran, Runs, result_of
from flowseg.editor.screen import Screen, Shown, Strokes
from flowseg.editor.sketches import Sketches
from flowseg.editor.teacher import Teacher
from flowseg.editor.thumbnails import thumbnail_of
from flowseg.editor.worker import Worker
from flowseg.editor.workspace import View
from flowseg.errors import InputError, UsageError
from flowseg.graph.caching.memory import MemoryCache
from flowseg.graph.engine.executor import stop_if_cancelled
from flowseg.graph.engine.observing import Observer
from flowseg.graph.spec import Spec
from flowseg.jobs.cases import Case

_PATIENCE = 0.25
"""Seconds for which a run goes on though a slider has moved again, or a drag would show nothing."""
_PAUSE = 0.12
_NOTICED = 0.2
_LEAST_CACHE, _CACHE_A_PIXEL = 100_000_000, 80


class Scene(NamedTuple):
    picture: int
    view: View
    pinned: View | None


class _Opened(NamedTuple):
    picture: int
    stamps: object
    case: Case
    """It keeps the bytes of its files, so that a move reads none."""


class _Progress(Observer):
    def __init__(self, stopwatch: startup.Stopwatch) -> None:
        self.stopwatch, self.since, self.node = stopwatch, monotonic(), ""

    def started(self, node: str) -> None:
        self.node = node


class Live:
    def __init__(self, album: Album, sketches: Sketches, outbox: Outbox) -> None:
        self.album, self.outbox = album, outbox
        # Two, so that the strip cannot push out what the next move needs.
        self._cache, self._strips_cache = MemoryCache(_LEAST_CACHE), MemoryCache(_LEAST_CACHE)
        self.teacher = Teacher(album, sketches, self._cache)
        self.screen = Screen(outbox, self._failed)
        self._runner = Worker(self._failed, patience=_PATIENCE)
        self._follower = Worker(self._failed, delay=_PAUSE)
        self._workers = self._runner, self.screen.worker, self._follower
        self._wanted: Scene | None = None
        self._done: Scene | None = None
        self._opened: _Opened | None = None
        self._strip: list[int] = []
        self._progress: dict[str, _Progress] = {}
        self._thumbnails: dict[str, str | None] = {}
        self._tiles: dict[int, object] = {}

    def __enter__(self) -> None:
        for worker in self._workers:
            worker.start()

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.stop()

    def show(self, scene: Scene, request: int) -> None:
        work = scene.view.work
        if self.album.examples_port:
            self.screen.show_strokes(Strokes(partial(self.teacher.sketches.of, work), request))
        if scene != self._wanted:
            self._wanted = scene
            self._follower.submit(None)
            self._runner.submit(partial(self._run, scene, request))

    def show_strip(self, pictures: list[int]) -> None:
        self._strip = pictures
        if self._done and self._done is self._wanted:
            self._follower.submit(partial(self._follow, self._done))

    def activity(self) -> Message:
        progress = dict(self._progress)
        slow = {
            part: each for part, each in progress.items() if monotonic() - each.since > _NOTICED
        }
        return {
            # Twice, since a worker hands on before it rests.
            "isIdle": all(worker.is_idle for worker in (*self._workers, *self._workers)),
            "running": slow["view"].node if "view" in slow else None,
            "isCompiling": any(each.stopwatch.has_compiled for each in slow.values()),
        }

    def _failed(self, text: str) -> None:
        self.outbox.post("failure", {"text": text}, lasts=False)

    @contextmanager
    def _runs(self, part: str, index: int, cancel: threading.Event) -> Iterator[Runs]:
        if (opened := self._opened) and opened.picture == index:
            case, cache = opened.case, self._cache
        else:
            case, cache = self.album.case(index), self._strips_cache
        with startup.measured() as stopwatch:
            progress = self._progress[part] = _Progress(stopwatch)
            history = "editor" if part == "view" else ""
            try:
                yield Runs(self.album, self.teacher, index, case, cache, cancel, progress, history)
            finally:
                del self._progress[part]

    def _run(self, scene: Scene, request: int, cancel: threading.Event) -> None:
        case = self.album.case(scene.picture)
        opened = _Opened(scene.picture, stamps_of(case), case)
        if self._opened is None or self._opened[:2] != opened[:2]:
            self._opened, self._done = opened, None
            self._open(scene.picture)
        with self._runs("view", scene.picture, cancel) as runs:
            ran, error = Ran(), ""
            try:
                if self.screen.photo:
                    ran = self._view(runs, "present", scene.view, request)
                    if not self._done or scene.pinned is not self._done.pinned:
                        self._view(runs, "pinned", scene.pinned, request)
            except (InputError, UsageError) as refusal:
                error = str(refusal)
        told = {"nodes": reports.statuses(ran), "lesson": reports.lesson_of(ran), "error": error}
        self.outbox.post("run", told | {"request": request})
        self._done = scene
        if scene is self._wanted:
            self._follower.submit(partial(self._follow, scene))

    def _open(self, index: int) -> None:
        self._tiles.pop(index, None)
        try:
            with self._runs("view", index, threading.Event()) as runs:
                picture = runs.picture()
                photo = Photo(picture)
        except (InputError, UsageError) as error:
            self.screen.open(index, None, str(error))
            return
        own = sum(getattr(part, "nbytes", 0) for part in picture.contents().values())
        limit = _LEAST_CACHE + max(_CACHE_A_PIXEL * photo.shape[0] * photo.shape[1], 6 * own)
        self._cache.limit = self._strips_cache.limit = limit
        self.screen.open(index, photo)

    def _view(self, runs: Runs, layer: str, view: View | None, request: int) -> Ran:
        """An output that is not on the grid is a figure, and the result is shown with it."""
        if view is None:
            self.screen.show({layer: None})
            return Ran()
        spec = view.work.sound.pipeline.spec
        result = result_of(spec)
        names: dict[str, str | None] = {layer: None, "figure": None}
        for name in (result, view.node or result):
            kind = spec.type_of(spec.follow(name), {})
            names[layer if kind and is_on_grid(kind) else "figure"] = name
        if layer == "pinned":
            del names["figure"]
        figure = names.get("figure")
        context = context_of(spec, figure, spec.steps) if figure else []
        ran = runs.of(view.work, [*filter(None, names.values()), *context])
        others = [ran.values[other] for other in context if other in ran.values]
        has_failed = any(record.status == "failed" for record in ran.records.values())
        layers: dict[str, Shown | None] = {}
        for part, source in names.items():
            if source and source in ran.values:
                is_result = spec.in_full(spec.follow(source)) == spec.in_full(result)
                layers[part] = Shown(ran.values[source], others, is_result, request)
            elif not (has_failed and part == "present"):  # which keeps the last good picture
                layers[part] = None
        self.screen.show(layers)
        return ran

    def _follow(self, scene: Scene, cancel: threading.Event) -> None:
        work = scene.view.work
        with threads.limit(max(threads.available() - 1, 1)):
            with self._runs("rest", scene.picture, cancel) as runs:
                try:
                    self._report(runs, scene)
                except (InputError, UsageError):  # told with the view
                    self._show_nodes(Ran(), work.sound.spec, cancel)
                    self.outbox.post("classes", {})
                    self.outbox.post("scores", {})
            for index in self._strip:
                if self._tiles.get(index) != work:
                    with self._follower.excused(), self._runs("rest", index, cancel) as runs:
                        self.outbox.post(f"tile {index}", reports.tile(runs, work))
                    self._tiles[index] = work
                stop_if_cancelled(cancel)

    def _report(self, runs: Runs, scene: Scene) -> None:
        work, spec = scene.view.work, scene.view.work.sound.spec
        ran = runs.of(work, [*spec.inputs, *spec.steps])
        self.outbox.post("classes", reports.class_table(runs, work))
        self._show_nodes(ran, spec, runs.cancel)
        if self.album.truths:
            pinned = scene.pinned and reports.scores(runs, scene.pinned.work)
            self.outbox.post("scores", {"present": reports.scores(runs, work), "pinned": pinned})

    def _show_nodes(self, ran: Ran, spec: Spec, cancel: threading.Event) -> None:
        self.outbox.post("rest", {"nodes": reports.statuses(ran)})
        for name in [*spec.inputs, *spec.steps]:
            identity = ran.identities.get(name)
            if identity is None or identity != self._thumbnails.get(name):
                thumbnail: Message = {}
                with self._follower.excused():
                    thumbnail = thumbnail_of(ran.values[name]) if name in ran.values else {}
                self.outbox.post(f"thumbnail {name}", thumbnail)
                self._thumbnails[name] = identity
            stop_if_cancelled(cancel)
