"""Serves the explorer on loopback: its page, a WebSocket for each open copy of it, uploads and downloads."""

import asyncio
import json
import secrets
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files as package_files
from pathlib import Path
from typing import NamedTuple

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from .._model._formulas import NAMES
from .._model._palettes import PALETTES
from .._model._recipe import SHADINGS, Recipe
from .._support import _opencl
from . import _places
from ._files import PALETTE_SUFFIXES, Files
from ._guard import Guard
from ._tab import Message, Tab, swatch
from ._worker import Worker

PORTS = range(8642, 8662)  # the first that is free, unless one is asked for
MAX_UPLOAD_BYTES = 256 * 2**20
MAX_MESSAGE_BYTES = 8 * 2**20
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def _kind(message: Message) -> tuple[object, ...]:
    return message["type"], message.get("preview")


class _Outbox:
    """Queues messages for one page.

    On a slow connection, a newer frame or progress report replaces an older.
    """

    def __init__(self) -> None:
        self._loop, self._filled = asyncio.get_running_loop(), asyncio.Event()
        self._waiting: list[tuple[Message, bytes]] = []

    def send(self, message: Message, jpeg: bytes) -> None:
        """Queues a message. Any thread may call this."""
        with suppress(RuntimeError):  # the server has stopped
            self._loop.call_soon_threadsafe(self._add, message, jpeg)

    def _add(self, message: Message, jpeg: bytes) -> None:
        if message["type"] in ("frame", "progress"):
            self._waiting = [old for old in self._waiting if _kind(old[0]) != _kind(message)]
        self._waiting.append((message, jpeg))
        self._filled.set()

    async def deliver(self, websocket: WebSocket) -> None:
        """Sends messages until the page goes.

        A frame is one binary message: a line of JSON, and then the JPEG.
        """
        with suppress(WebSocketDisconnect, RuntimeError):  # the page has gone
            while await self._filled.wait():
                while self._waiting:
                    message, jpeg = self._waiting.pop(0)
                    text = json.dumps(message)
                    await (
                        websocket.send_bytes(b"%s\n%s" % (text.encode(), jpeg))
                        if jpeg
                        else websocket.send_text(text)
                    )
                self._filled.clear()


class _Site:
    """Handles the HTTP and WebSocket routes. `start` is the first message that each page gets."""

    def __init__(self, worker: Worker, files: Files, start: Message) -> None:
        self._worker, self._files, self._start = worker, files, start
        self._page = {
            file.name: Response(file.read_bytes(), media_type=MEDIA_TYPES[suffix])
            for file in (package_files(__package__) / "page").iterdir()
            if (suffix := Path(file.name).suffix) in MEDIA_TYPES
        }
        self.routes = [
            WebSocketRoute("/connection", self._connection),
            Route("/open", self._open, methods=["POST"]),
            Route("/saved/{key}", self._saved),
            Route("/", self._page_file),
            Route("/{name}", self._page_file),
        ]

    async def _page_file(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        return self._page.get(name) or PlainTextResponse("There is no such page.", 404)

    async def _connection(self, websocket: WebSocket) -> None:
        await websocket.accept()
        outbox = _Outbox()
        tab, delivery = (
            Tab(self._worker, self._files, outbox.send),
            asyncio.create_task(outbox.deliver(websocket)),
        )
        outbox.send({"type": "start", **self._start}, b"")
        try:
            while (event := await websocket.receive())["type"] == "websocket.receive":
                await run_in_threadpool(tab.receive, event.get("text") or "")
        finally:
            tab.close()
            delivery.cancel()

    async def _open(self, request: Request) -> Response:
        too_large = f"it is larger than {MAX_UPLOAD_BYTES:,} bytes, the limit for an upload"
        if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
            return JSONResponse({"error": too_large}, 413)
        # The file's own name only chooses among our suffixes.
        name = request.query_params.get("name", "").lower()
        suffix = next((each for each in (".kfr", *PALETTE_SUFFIXES) if name.endswith(each)), "")
        try:
            with self._files.scratch(suffix) as path:
                with path.open("wb") as file:
                    async for chunk in request.stream():
                        if file.tell() + len(chunk) > MAX_UPLOAD_BYTES:
                            return JSONResponse({"error": too_large}, 413)
                        file.write(chunk)
                as_palette = "palette" in request.query_params
                return JSONResponse(await run_in_threadpool(self._files.opened, path, as_palette))
        except (ClientDisconnect, OSError, ValueError) as error:
            return JSONResponse({"error": str(error).encode(errors="replace").decode()}, 400)

    async def _saved(self, request: Request) -> Response:
        if path := self._files.download(request.path_params["key"]):
            return FileResponse(path, media_type="application/octet-stream")
        return PlainTextResponse("That file is no longer kept; save it again.", 404)


def _listening(port: int | None) -> socket.socket:
    for candidate in PORTS if port is None else ():
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", candidate))
    try:
        return socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise ValueError(f"cannot listen on port {port}: {reason}; choose another with --port") from None


class Explorer(NamedTuple):
    """Holds a server with its socket, and the secret token that its address must have."""

    server: uvicorn.Server
    listener: socket.socket
    token: str

    @property
    def port(self) -> int:
        return int(self.listener.getsockname()[1])

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.port}/{self.token}/"

    def run(self) -> None:
        """Serves until Ctrl-C, or until `server.should_exit` is set."""
        self.server.run([self.listener])


@contextmanager
def explorer(recipe: Recipe, limit_is_set: bool, device: str | None, port: int | None) -> Iterator[Explorer]:
    """Yields an explorer that starts at the recipe's view. It is listening, and answers once it is run."""
    device_name = _opencl.chosen(device).name
    with ExitStack() as stack:
        listener = stack.enter_context(_listening(port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a frame could wait 40 ms
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="bigfix-explore-"))
        files, worker = Files(Path(folder)), Worker(device)
        stack.callback(worker.close)
        start = {
            "place": files.place(recipe, limit_is_set),
            "defaults": files.place(Recipe()),
            "default_colours": {
                name: x for name, x in _places.colours_of(Recipe()).items() if name not in _places.ESCAPE
            },
            "palettes": {name: swatch(name) for name in PALETTES},
            "shadings": SHADINGS,
            "formulas": list(NAMES),
            "device": device_name,
            "max_pixels": _places.MAX_PIXELS,
            "max_upload": MAX_UPLOAD_BYTES,
        }
        token = secrets.token_hex(16)
        config = uvicorn.Config(
            Guard(Starlette(routes=[Mount(f"/{token}", routes=_Site(worker, files, start).routes)]), token),
            lifespan="off",
            log_level="error",
            proxy_headers=False,
            server_header=False,
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,  # frames are compressed already
            timeout_graceful_shutdown=2,
        )
        yield Explorer(uvicorn.Server(config), listener, token)
