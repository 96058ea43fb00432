"""Who may talk to the server: pages of its own, which have the token."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# On any port, so that it works through a tunnel. Another name could be made to point here.
_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """The token starts every path. A cookie would be sent to this host's other ports too."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token
        self.ticket: str | None = secrets.token_urlsafe(24)
        """Leads to the token once. Other users can read a browser's command line."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._answer(scope)
        if answer and scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await (answer or self.app)(scope, receive, send_with_headers)

    def _answer(self, scope: Scope) -> Response | None:
        """None lets the request through."""
        headers = Headers(scope=scope)
        host, key = headers.get("host", ""), scope["path"].removeprefix("/").partition("/")[0]
        if not _HOST.fullmatch(host):
            return PlainTextResponse("The editor answers only at 127.0.0.1 or localhost.", 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("The editor answers only its own page.", 403)
        if self.ticket and _is_same(key, self.ticket):
            self.ticket = None
            return RedirectResponse(f"/{self.token}/")
        if not _is_same(key, self.token):
            return PlainTextResponse("Open the whole address that flowseg edit printed.", 403)
        return None


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
