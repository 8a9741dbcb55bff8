"""Refuses every request that is not from the explorer's own page, on this machine or through a tunnel.

Any web site that the user visits can send requests to localhost, so the host, the origin and a secret token
in the path are all checked.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel's may differ from ours. Another name could be a web site's that resolves to us.
LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _refusal(scope: Scope, token: str) -> str | None:
    """Returns the reason to refuse a request, or None if it may pass."""
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not LOOPBACK.fullmatch(host):
        return "The explorer answers only as localhost or 127.0.0.1. Reach another machine's through SSH."
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}".lower():
        return "The explorer answers only its own page."
    given = scope["path"].removeprefix("/").partition("/")[0]
    if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
        return (
            "This address does not have the explorer's token, which is new each time it starts.\n"
            "Open the address that `bigfix-mandelbrot explore` printed. To return to the view of an old "
            "address, paste that onto the page."
        )
    return None


class Guard:
    """Wraps an ASGI application with those checks, and adds security headers to its responses."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if not (refusal := _refusal(scope, self._token)):
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(refusal, 403)(scope, receive, send_with_headers)
