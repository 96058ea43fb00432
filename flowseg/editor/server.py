"""The page, its socket and its uploads, on the loopback interface."""

import asyncio
import mimetypes
import os
import secrets
import socket
import threading
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, Unpack

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect

from flowseg.draft import Draft
from flowseg.editor.album import Album
from flowseg.editor.guard import Guard
from flowseg.editor.requests import Requests
from flowseg.errors import FlowsegError, UsageError
from flowseg.files.finding import PathLike
from flowseg.files.reading_options import ReadingOptions

MAX_UPLOAD = 200_000_000
MAX_MESSAGE = 1_000_000
_REPLACED = 4000
"""The code that closes the socket of a page whose place another has taken."""


class Editor:
    """It serves from another thread within a `with` block. `address` has the token."""

    def __init__(
        self,
        pipeline: Draft | PathLike = "colours",
        pictures: PathLike | Iterable[PathLike] = (),
        *,
        inputs: Mapping[str, PathLike] | None = None,
        truth: PathLike | None = None,
        ignore: Any = None,
        port: int = 0,
        **reading: Unpack[ReadingOptions],
    ) -> None:
        draft = pipeline if isinstance(pipeline, Draft) else Draft.open(pipeline)
        entries = [pictures] if isinstance(pictures, str | os.PathLike) else list(pictures)
        self._album = Album(draft, entries, inputs or {}, truth, reading, ignore)
        self._requests, self._port = Requests(draft, self._album), port
        self._page: WebSocket | None = None
        mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text
        routes = [
            WebSocketRoute("/socket", self._talk),
            Route("/pictures", self._take_picture, methods=["POST"]),
            Mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True)),
        ]
        token = secrets.token_urlsafe(24)
        self._guard = Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)]), token)

    def __enter__(self) -> Self:
        try:
            listener = socket.create_server(("127.0.0.1", self._port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise UsageError(f"Port {self._port} cannot be used: {cause}.") from None
        # Or a small message waits 40 ms for the last one's receipt.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.address = f"{origin}/{self._guard.token}/"
        self.invitation = f"{origin}/{self._guard.ticket}/"
        """An address that works once."""
        config = uvicorn.Config(
            self._guard,
            lifespan="off",
            log_config=None,
            log_level="error",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
            ws="websockets-sansio",
            ws_max_size=MAX_MESSAGE,
            ws_per_message_deflate=False,
            ws_ping_interval=None,
        )
        server = uvicorn.Server(config)
        serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
        self._closing = ExitStack()
        self._closing.callback(self._album.close)
        self._closing.enter_context(self._requests.live)
        serving.start()
        self._closing.callback(serving.join)
        self._closing.callback(setattr, server, "should_exit", True)
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @property
    def draft(self) -> Draft:
        """As it is on the page now."""
        return self._requests.workspace.work.draft

    @property
    def has_unsaved_strokes(self) -> bool:
        return self._requests.saver.has_unsaved_strokes(self._requests.workspace.work)

    def unsaved(self) -> str:
        """What stopping would lose, to tell the user."""
        return self._requests.saver.unsaved(self._requests.workspace.work)

    async def _talk(self, page: WebSocket) -> None:
        """With one page at a time: the newest."""
        await page.accept()
        earlier, self._page = self._page, page
        with suppress(WebSocketDisconnect, RuntimeError):
            if earlier:
                await earlier.close(_REPLACED)
        tasks = [asyncio.create_task(work) for work in (self._send(page), self._tell_activity())]
        try:
            while (text := (await page.receive()).get("text")) and page is self._page:
                await self._requests.answer(text)
        finally:
            for task in tasks:
                task.cancel()

    async def _send(self, page: WebSocket) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            async for message in self._requests.outbox.messages():
                await page.send_bytes(message)

    async def _tell_activity(self) -> None:
        while True:
            self._requests.tell_activity()
            await asyncio.sleep(0.05)

    async def _take_picture(self, request: Request) -> Response:
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_UPLOAD:
            limit = f"{MAX_UPLOAD // 10**6} MB"
            return PlainTextResponse(
                f"A dropped file may have {limit}. Name it in the command.", 413
            )
        name, content = request.query_params.get("name", ""), await request.body()
        try:
            index = await asyncio.to_thread(self._requests.take_picture, name, content)
        except FlowsegError as error:
            return PlainTextResponse(str(error).encode(errors="replace"), 400)
        return PlainTextResponse(str(index))
