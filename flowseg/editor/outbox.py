"""What the page is to be told. On each topic only the newest message counts, so none queue up."""

import asyncio
import json
import math
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import numpy as np

Message = dict[str, Any]


def encoded(topic: str, message: Message) -> bytes:
    """The length of some JSON, the JSON, and then the arrays that it points to, each aligned."""
    arrays = bytearray()

    def plain(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: plain(each) for key, each in part.items()}
        if isinstance(part, list | tuple):
            return [plain(each) for each in part]
        if isinstance(part, np.ndarray):
            pointer = {"$array": part.dtype.name, "offset": len(arrays), "length": part.size}
            arrays.extend(np.ascontiguousarray(part).data)
            arrays.extend(bytes(-len(arrays) % 4))
            return pointer
        return None if isinstance(part, float) and not math.isfinite(part) else part

    text = json.dumps([topic, plain(message)], default=str).encode()
    text += b" " * (-len(text) % 4)
    return b"".join([len(text).to_bytes(4, "little"), text, arrays])


class Outbox:
    """Any thread may post. A page that connects is told the last of everything."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: dict[str, bytes] = {}
        self._unsent: dict[str, bytes] = {}
        self._wake: Callable[[], Any] = lambda: None

    def post(self, topic: str, message: Message, *, lasts: bool = True) -> None:
        """What follows a space in the topic tells messages of one kind apart."""
        content = encoded(topic, message)
        with self._lock:
            if self._last.get(topic) == content:
                return
            if lasts:
                self._last.pop(topic, None)
                self._last[topic] = content
            self._unsent.pop(topic, None)  # so that it keeps its order among other topics
            self._unsent[topic] = content
        with suppress(RuntimeError):  # the server has stopped
            self._wake()

    async def messages(self) -> AsyncIterator[bytes]:
        """Until another reader takes over."""
        loop, posted = asyncio.get_running_loop(), asyncio.Event()
        with self._lock:
            unsent = self._unsent = dict(self._last)
            self._wake = lambda: loop.call_soon_threadsafe(posted.set)
        while True:
            while unsent:
                with self._lock:
                    content = unsent.pop(next(iter(unsent)))
                yield content
            await posted.wait()
            posted.clear()
