"""Serves one open page of the explorer: turns its requests into jobs, and sends their results back.

Each request is a JSON object with a `type` and an `id`, which its answers repeat.

    show     place, width, height, move?         place, then a frame for each sharper picture
    paste    place, width, height, text          done, with a place
    find     ..., right, down, depth             done, with a place and a period
    unshear  ...                                 done, with a place
    julia    ..., right, down                    place, then a frame for each sharper preview of its set
    check    ..., pixels                         done, with the verdict
    save     ..., format, supersample            done, with the key of a download
    cancel   stops a find, unshear, check or save
    ping                                         done

Any of them may get progress on the way, or an error instead.
"""

import json
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from .._iterate._shear import unsheared
from .._model._palettes import stops_of
from .._support._opencl import expected_errors
from .._support._progress import Report
from . import _actions, _pasted, _places
from ._files import Files
from ._places import typed
from ._scene import Frame, Scene
from ._worker import Job, Worker

Message = dict[str, Any]
Send = Callable[[Message, bytes], None]  # a message, and the JPEG that goes with it if it is a frame

FORMATS = "png", "jpg", "kfr", "f3.toml"
MAX_PASTED = 4 * 2**20  # characters
PROGRESS_SECONDS = 0.1
PREVIEW = 288, 216  # the size of a Julia set's preview


def swatch(palette: str) -> list[str]:
    """Returns at most 64 of a palette's colours, as CSS spells them."""
    stops = stops_of(palette)
    return [f"#{stop.hex()}" for stop in stops[:: -(-len(stops) // 64)]]


class Tab:
    """Handles the requests of one page.

    A new drawing cancels the last drawing, and a new action the last action.
    """

    def __init__(self, worker: Worker, files: Files, send: Send) -> None:
        self._worker, self._files, self._send = worker, files, send
        self._scene, self._preview = Scene(), Scene()  # which only the worker touches
        self._jobs: dict[str, Job] = {}  # at most one "drawing", one "preview" and one "action"

    def receive(self, text: str) -> None:
        request: Message = {}
        try:
            with suppress(RecursionError, ValueError):
                request = parsed if isinstance(parsed := json.loads(text), dict) else {}
            typed(request, "id", int)
            self._handle(typed(request, "type", str), request)
        except (ArithmeticError, ValueError) as error:
            self._answer(request, "error", text=str(error))

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def _answer(self, request: Message, kind: str, jpeg: bytes = b"", **content: object) -> None:
        number = request.get("id")
        self._send({"type": kind, "id": number if type(number) is int else None, **content}, jpeg)

    def _handle(self, kind: str, request: Message) -> None:
        actions = {"paste": self._paste, "find": self._find, "check": self._check, "save": self._save}
        actions["unshear"] = self._unshear
        if kind == "show":
            self._show(request)
        elif kind == "julia":
            self._julia(request)
        elif kind in actions:
            self._start("action", request, partial(actions[kind], request))
        elif kind == "cancel":
            self._stop("action")
        elif kind == "ping":
            self._answer(request, "done")
        else:
            raise ValueError(f"there is no request called {kind[:40]!r}")

    def _stop(self, slot: str) -> None:
        if job := self._jobs.pop(slot, None):
            job.cancel()

    def _start(self, slot: str, request: Message, work: Callable[[Report], Message | None]) -> None:
        def run(give_way: Callable[[], None]) -> None:
            due = time.monotonic() + PROGRESS_SECONDS

            def report(phase: str, done: int, total: int | None) -> None:
                nonlocal due
                give_way()
                if time.monotonic() >= due or phase == _actions.WRITING:
                    due = time.monotonic() + PROGRESS_SECONDS
                    self._answer(request, "progress", phase=phase, share=done / total if total else None)

            try:
                self._answer(request, "done", **work(report) or {})
            except Exception as error:
                if not isinstance(error, expected_errors()):
                    traceback.print_exc()
                self._answer(request, "error", text=str(error) or repr(error))

        self._stop(slot)
        self._jobs[slot] = self._worker.submit(Job(run, restartable=slot != "action"))

    def _show(self, request: Message) -> None:
        recipe, origin = _places.on_screen(request), 0j
        view, limit_is_set = recipe.view, request["place"].get("limit_is_set") is True
        if "move" in request:
            view, origin = _places.moved(view, typed(request, "move", dict))
            view = view if limit_is_set else replace(view, limit=None)
        place = _places.place_of(replace(recipe, view=view), limit_is_set)
        self._answer(request, "place", place=place, swatch=swatch(recipe.style.palette))

        self._start(
            "drawing",
            request,
            partial(self._scene.draw, view, recipe.style, origin, show=self._shower(request)),
        )

    def _shower(self, request: Message) -> Callable[[Frame], None]:
        return lambda frame: self._answer(
            request, "frame", **frame._asdict(), preview=request["type"] == "julia"
        )

    def _julia(self, request: Message) -> None:
        recipe, (right, down) = (
            _places.on_screen(request),
            (typed(request, name, float) for name in ("right", "down")),
        )
        view, style = (
            _actions.julia_at(recipe.view, right, down, PREVIEW),
            replace(recipe.style, lock_scale=False),
        )
        self._answer(request, "place", place=_places.place_of(replace(recipe, view=view)))
        self._start(
            "preview", request, partial(self._preview.draw, view, style, 0j, show=self._shower(request))
        )

    def _unshear(self, request: Message, report: Report) -> Message:
        recipe = _places.on_screen(request)
        return {"place": _places.place_of(replace(recipe, view=unsheared(recipe.view, report)))}

    def _paste(self, request: Message, report: Report) -> Message:
        recipe, text = _places.on_screen(request), typed(request, "text", str)
        if len(text) > MAX_PASTED:
            raise ValueError(f"the pasted text is longer than {MAX_PASTED:,} characters")
        if _pasted.is_a_file(text):
            with self._files.scratch(".txt") as path:
                path.write_text(text, "utf-8", "replace")
                try:
                    return self._files.opened(path, as_palette=False)
                except ValueError as error:
                    if "holds no location" not in str(error):
                        raise
        if view := _pasted.view_of(text, recipe.view):
            return {"place": _places.place_of(replace(recipe, view=view))}
        raise ValueError("the pasted text holds no location; paste a file's text, or `re im zoom`")

    def _find(self, request: Message, report: Report) -> Message:
        recipe = _places.on_screen(request)
        right, down, depth = (typed(request, name, float) for name in ("right", "down", "depth"))
        view, period = _actions.minibrot_at(recipe.view, right, down, depth, report)
        return {"place": _places.place_of(replace(recipe, view=view)), "period": period}

    def _check(self, request: Message, report: Report) -> Message:
        recipe, pixels = _places.on_screen(request), typed(request, "pixels", int)
        if not (layer := self._scene.shown(recipe.view)):
            raise ValueError("there is no picture to check yet")
        agree, ill_conditioned, wrong = _actions.checked(layer, pixels, self._worker.device, report)
        return {"agree": agree, "ill_conditioned": ill_conditioned, "wrong": wrong}

    def _save(self, request: Message, report: Report) -> Message:
        place, kind = typed(request, "place", dict), typed(request, "format", str)
        if kind not in FORMATS:
            raise ValueError(f"the format must be one of {', '.join(FORMATS)}")
        width, height, supersample = (
            typed(request, name, int) for name in ("width", "height", "supersample")
        )
        recipe = replace(_places.recipe_of(place, width, height), supersample=supersample)
        with self._files.scratch(f".{kind}") as path:
            _actions.save(self._files.with_origin(recipe, place), path, report)
            return {"key": self._files.offer(path)}
