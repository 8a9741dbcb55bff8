"""An explorer's server in this process, and a client that speaks to it as the page does."""

import io
import json
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image
from websockets.sync.client import connect

from bigfix_mandelbrot._explore import _server
from bigfix_mandelbrot._model._recipe import Recipe

SPIRALS = Path(__file__).resolve().parents[3] / "docs" / "gallery" / "spirals.jpg"


@contextmanager
def served():
    with _server.explorer(Recipe(), False, None, 0) as explorer:
        thread = threading.Thread(target=explorer.run)
        thread.start()
        try:
            yield explorer
        finally:
            explorer.server.should_exit = True
            thread.join()


class Page:
    def __init__(self, socket):
        self.socket, self._ids = socket, count(1)
        self.start = self.receive()

    def receive(self):
        data = self.socket.recv(timeout=120)
        if isinstance(data, str):
            return json.loads(data)
        about, _, jpeg = data.partition(b"\n")
        return json.loads(about) | {"pixels": np.asarray(Image.open(io.BytesIO(jpeg)))}

    def send(self, kind, place=None, width=48, height=32, **more):
        request = {
            "type": kind,
            "id": next(self._ids),
            "place": place or {},
            "width": width,
            "height": height,
        }
        self.socket.send(json.dumps(request | more))
        return request["id"]

    def answers(self, number, until=("done", "error")):
        """Those to one request."""
        answers = []
        while not (answers and answers[-1]["type"] in until):
            answers += [answer] if (answer := self.receive())["id"] == number else []
        return answers

    def ask(self, *request, **more):
        return self.answers(self.send(*request, **more))


@contextmanager
def opened(explorer, **options):
    address = explorer.address.replace("http", "ws", 1) + "connection"
    with connect(address, max_size=None, proxy=None, **options) as socket:
        yield Page(socket)
