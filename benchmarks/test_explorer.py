"""How soon the explorer answers at a zoom of 1e100 in a window of 1280x720.

A client on the same machine asks as the page does. The time runs from its request to the JPEG's arrival.
"""

import json
import threading
import time
from dataclasses import replace
from itertools import count, cycle
from pathlib import Path

import numpy as np
import pytest
from websockets.sync.client import connect

from bigfix_mandelbrot._explore import _server
from bigfix_mandelbrot._formats import _location

SPIRALS = Path(__file__).resolve().parents[1] / "docs" / "gallery" / "spirals.jpg"
SIZE = {"width": 1280, "height": 720}
ROUNDS = 10


def zooming(factor):
    """About a point that is 200 pixels right of the centre, and 100 below it."""
    return {"right": 200 * (1 - 1 / factor), "down": 100 * (1 - 1 / factor), "factor": factor}


MOVES = {
    "wheel": [zooming(1.5), zooming(1 / 1.5)],
    "drag": [{"right": right, "down": 0, "factor": 1} for right in (300, -300)],
    # Out and in again, so far that no orbit can be kept.
    "new orbit": [{"right": 0, "down": 0, "factor": factor} for factor in (1e-15, 1e15)],
}


class Page:
    def __init__(self, socket):
        self._socket, self._ids = socket, count(1)
        self.place = json.loads(socket.recv())["place"]

    def show(self, until, **request):
        """Waits for the first answer of that type."""
        number = next(self._ids)
        self._socket.send(json.dumps({"type": "show", "id": number, "place": self.place, **SIZE, **request}))
        while True:
            data = self._socket.recv()
            answer = json.loads(data if isinstance(data, str) else data.partition(b"\n")[0])
            assert answer["type"] != "error", answer
            self.place = answer.get("place", self.place)
            if (answer["id"], answer["type"]) == (number, until):
                return answer


@pytest.fixture
def page():
    recipe = _location.read(SPIRALS)[0]
    recipe = replace(recipe, view=replace(recipe.view, zoom="1e100", limit=None))
    with _server.explorer(recipe, False, None, 0) as explorer:
        (thread := threading.Thread(target=explorer.run)).start()
        try:
            with connect(
                explorer.address.replace("http", "ws", 1) + "connection", max_size=None, proxy=None
            ) as line:
                (page := Page(line)).show("frame")  # which compiles the kernels
                yield page
        finally:
            explorer.server.should_exit = True
            thread.join()


def timed(benchmark, report, work, rounds=ROUNDS, **options):
    answer = benchmark.pedantic(work, rounds=rounds, **options)
    if benchmark.stats:
        report(benchmark.stats.stats.median, f"s; the slowest {benchmark.stats.stats.max:.3f} s")
    return answer


@pytest.mark.parametrize("name", MOVES)
def test_first_picture(benchmark, report, page, name):
    """Each move comes while the last view is still sharpening, and has to cancel that."""
    moves, pauses = cycle(MOVES[name]), iter(np.linspace(0, 0.2, ROUNDS))
    frame = timed(
        benchmark,
        report,
        lambda: page.show("frame", move=next(moves)),
        setup=lambda: time.sleep(next(pauses)),
    )
    assert int(frame["limit"]) > 10_000


def test_last_picture(benchmark, report, page):
    """With four samples a pixel."""
    moves = cycle(MOVES["wheel"])
    assert timed(benchmark, report, lambda: page.show("done", move=next(moves)), rounds=2)


def test_new_colours(benchmark, report, page):
    page.show("done")
    palettes = cycle(["ember", "ocean"])
    assert timed(
        benchmark, report, lambda: page.show("frame", place=page.place | {"palette": next(palettes)})
    )
