"""The explorer's server, as its page uses it and as nothing else may."""

import http.client
import json
import sys
import textwrap
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from explorer_tools import SPIRALS, opened, served
from mandelbrot_tools import SEAHORSE, command, pixels, wait_until
from websockets.exceptions import ConnectionClosed, InvalidStatus

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._explore import _actions, _scene, _server

DEEP = {"re": "0", "im": "1", "zoom": "1e100"}
# No pixel of this proves to be inside the set, or escapes, for a very long time.
ENDLESS = {"re": "0.25", "im": "0", "zoom": "1e30", "limit": "1e15"}


@pytest.fixture(scope="module")
def explorer():
    with served() as explorer:
        yield explorer


@pytest.fixture
def page(explorer):
    with opened(explorer) as page:
        yield page


@pytest.fixture
def fetch(explorer):
    def fetch(path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", explorer.port)
        path = path if path.startswith("/") else f"/{explorer.token}/{path}"
        connection.request("GET" if body is None else "POST", path, body, headers)
        with connection.getresponse() as response:
            response.data = response.read()
        connection.close()
        return response

    return fetch


def frames(answers):
    assert answers[-1]["type"] == "done", answers[-1]
    return [answer for answer in answers if answer["type"] == "frame"]


def test_a_view_sharpens_into_what_render_gives(page):
    shown = frames(page.ask("show", DEEP, 96, 64))
    assert [frame["sharp"] for frame in (shown[0], shown[-1])] == [False, True]
    expected = mb.colour(mb.render(mb.View(0, 1, "1e100", 96, 64), supersample=2))
    assert np.abs(shown[-1]["pixels"] - expected.astype(int)).mean() < 4  # it is a JPEG


def test_a_move_is_exact_at_any_depth(page):
    place = DEEP | {"zoom": "1e1000", "limit": "9000"}
    moved = page.ask("show", place, 40, 40, move={"right": 10, "down": 5, "factor": 2})[0]["place"]
    assert Decimal(moved["re"]) == Decimal("1e-1000")
    assert Decimal(moved["im"]) == Decimal("0." + "9" * 1000 + "5")
    assert Decimal(moved["zoom"]) == Decimal("2e1000")


@pytest.mark.parametrize(("is_set", "limit"), [(True, "500"), (False, "")])
def test_only_a_limit_that_was_set_outlasts_a_move(page, is_set, limit):
    place = DEEP | {"limit": "500", "limit_is_set": is_set}
    assert page.ask("show", place, move={"right": 0, "down": 0, "factor": 2})[0]["place"]["limit"] == limit


def test_new_colours_take_no_iterating(page, monkeypatch):
    before = frames(page.ask("show", DEEP))[-1]
    monkeypatch.delattr(_scene.Scene, "_fill")
    after = frames(page.ask("show", DEEP | {"palette": "ember"}))[-1]
    assert after["sharp"]
    assert np.abs(after["pixels"] - before["pixels"].astype(int)).mean() > 10


def test_a_new_view_cancels_the_old_and_another_page_goes_first(explorer, page):
    page.answers(page.send("show", ENDLESS), until=["progress"])
    with opened(explorer) as other:
        assert frames(other.ask("show", DEEP))
    assert frames(page.ask("show", DEEP))


def test_a_picture_comes_while_a_limit_is_slow_to_choose(page, monkeypatch):
    monkeypatch.setattr(_scene, "SLOW_CHOICE", 0)
    first, *_, last = frames(page.ask("show", {"re": "-0.75", "im": "0.02", "zoom": "100"}))
    assert int(first["limit"]) < int(last["limit"])


def test_a_view_far_outside_the_set_gets_advice(page):
    assert "away from the set" in frames(page.ask("show", {"re": "5000"}, 8, 8))[-1]["advice"]


def test_finding_the_minibrot_at_a_point(page):
    at = {"right": -1.0 * 45, "down": 0}  # which is -1.75
    whole, half = (page.ask("find", {}, 320, 180, **at, depth=depth)[-1] for depth in (1, 0.5))
    assert whole["period"] == 3
    assert whole["place"]["re"].startswith("-1.754877666")
    assert float(half["place"]["zoom"]) == pytest.approx(float(whole["place"]["zoom"]) ** 0.5, rel=0.01)


def test_checking_pixels(page):
    page.ask("show", place := {"re": "0", "im": "1", "zoom": "1e9"})
    verdict = page.ask("check", place, pixels=20)[-1]
    assert (verdict["agree"], verdict["wrong"]) == (20, [])
    assert "between 1 and 10,000" in page.ask("check", place, pixels=0)[-1]["text"]


def test_a_saved_picture_is_that_of_render(page, fetch):
    key = page.ask("save", DEEP | {"palette": "ember"}, 30, 20, format="png", supersample=2)[-1]["key"]
    Path("saved.png").write_bytes(fetch(f"saved/{key}").data)
    options = "--re", 0, "--im", 1, "--zoom", "1e100", "--size", "30x20", "--supersample", 2
    command("render", *options, "--palette", "ember", "-o", "rendered.png")
    assert (pixels("saved.png") == pixels("rendered.png")).all()


def test_saving_gives_way_to_a_new_view_and_can_be_cancelled(page, monkeypatch):
    paths, save = [], _actions.save
    monkeypatch.setattr(_actions, "save", lambda *given: (paths.append(given[1]), save(*given)))
    page.answers(saving := page.send("save", ENDLESS, format="png", supersample=1), until=["progress"])
    assert frames(page.ask("show", DEEP))
    assert page.answers(saving, until=["progress"])
    assert paths[0].parent.exists()
    page.send("cancel")
    wait_until(lambda: not paths[0].parent.exists())


def test_a_saved_location_keeps_its_files_other_settings(page, fetch):
    upload = fetch("open?name=../a.kfr", b"Re: 0\nIm: 1\nZoom: 1e9\nIterations: 900\nOther: 7\n")
    answer = json.loads(upload.data)
    assert answer["unapplied"] == ["Other"]
    key = page.ask("save", answer["place"] | {"zoom": "2e9"}, format="kfr", supersample=1)[-1]["key"]
    assert {"Zoom: 2E9", "Other: 7"} <= set(fetch(f"saved/{key}").data.decode().splitlines())


def test_opening_a_picture_and_a_palette(fetch):
    place = json.loads(fetch("open?name=a.jpg", SPIRALS.read_bytes()).data)["place"]
    assert Decimal(place["re"]) == mb.read_location(SPIRALS).re
    colours = json.loads(fetch("open?name=A.MAP", b"255 0 0\n0 0 255\n").data)["colours"]
    assert colours == {"palette": "#ff0000,#0000ff"}


def test_a_bad_file_is_refused_without_naming_a_path(fetch):
    response = fetch("open?name=a.kfr", b"Re: 0\nPower: 30\n")
    assert response.status == 400
    assert json.loads(response.data)["error"].startswith("it describes another fractal")


@pytest.mark.parametrize(
    "text",
    [
        "{} {} 1e9",
        "{}, {}, 1e9",
        "{} + {}i @ 1e9",
        "x={}, y={}i, zoom=1000\n000000",
        "Re = {}\nIm = {}\nZoom = 1E+9",
        "Real: {}\nImag: {}\nMag: 1e9",
        "Re: {} Im: {} Radius: 2e-9",
        "Title: Seahorses\nx = {}\ny = {}\nDiameter = 4e-9",
        "Re: {}\r\nIm: {}\r\nZoom: 1e9\r\nIterations: 100\r\nPower: 2\r\n",
        'location.real = "{}"\nlocation.imag = "{}"\nlocation.zoom = "1e9"',
    ],
)
def test_pasted_coordinates(page, text):
    place = page.ask("paste", text=text.format(*SEAHORSE))[-1]["place"]
    assert (place["re"], place["im"], float(place["zoom"])) == (*SEAHORSE, 1e9)


@pytest.mark.parametrize("form", ["Re: {}\nIm: {}\nZoom: 1e290", "real =\n{}\nimag =\n{}\nzoom = 1e290"])
def test_pasted_coordinates_that_are_wrapped(page, form):
    centre = "-1." + "123456789" * 33, "0." + "987654321" * 33
    text = form.format(*("\n".join(textwrap.wrap(part, 50)) for part in centre))
    place = page.ask("paste", text=text, place={"reflect": True})[-1]["place"]
    assert (place["re"], place["im"], float(place["zoom"])) == (*centre, 1e290)
    assert not place.get("reflect")


@pytest.mark.parametrize(
    ("kind", "fields", "words"),
    [
        ("show", {"place": {"re": "abc"}}, "re must be a finite decimal number"),
        ("show", {"place": {"re": 0.5}}, "re must be text"),
        ("show", {"place": {"limit": "0"}}, "the iteration limit must be"),
        ("show", {"place": {"palette": "mine.map"}}, "palette"),
        ("show", {"width": 5000, "height": 5000}, "at most 4,194,304 pixels"),
        ("show", {"move": {"right": float("nan"), "down": 0, "factor": 1}}, "too large"),
        ("paste", {"text": "Re: 0 Im: 1 Size: 1e-9"}, "Size means different things"),
        ("paste", {"text": "Re: 0\nIm: 1\nZoom: 2\nFractalType: 20"}, "another fractal"),
        ("paste", {"text": f"0.{'1' * 40}\n{'2' * 40}\n0.5"}, "may be wrapped"),
        ("paste", {"text": "hello"}, "holds no location"),
        ("paste", {"text": "re=0 im=1 zoom=10^50"}, "write 1e50"),
        ("find", {"place": {"re": "10"}, "right": 0, "down": 0, "depth": 1}, "found no minibrot"),
        ("check", {"pixels": 1}, "no picture to check"),
        ("save", {"format": "png/../x", "supersample": 1}, "the format must be one of"),
        ("save", {"format": "png", "supersample": 1, "width": 10**6}, "the size must be"),
        ("dance", {}, "no request called 'dance'"),
    ],
)
def test_bad_requests_get_their_cause(page, kind, fields, words):
    assert words in page.ask(kind, **fields)[-1]["text"]


def test_the_page_comes_through_a_tunnel_on_another_port(fetch):
    response = fetch("", Host="localhost:9999", Origin="http://localhost:9999")
    assert b"<canvas" in response.data
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]


def test_others_are_kept_out(explorer, fetch):
    assert explorer.listener.getsockname()[0] == "127.0.0.1"
    assert [fetch(path).status for path in ("/", "/main.js", f"/{explorer.token[:-1]}/")] == [403] * 3
    assert fetch("", Host="example.test").status == 403
    assert fetch("open", b"", Origin="http://localhost:1").status == 403
    assert [fetch(path).status for path in ("../_server.py", "saved/..", "%2e%2e")] == [404] * 3
    for wrong, origin in (explorer, "http://example.test"), (explorer._replace(token="0"), None):
        with pytest.raises(InvalidStatus, match="403"), opened(wrong, origin=origin):
            pass


def test_sizes_are_limited(page, fetch, monkeypatch):
    monkeypatch.setattr(_server, "MAX_UPLOAD_BYTES", 10)
    assert [fetch("open", body).status for body in (b"x" * 11, iter([b"x" * 6] * 2))] == [413, 413]
    with pytest.raises(ConnectionClosed):
        page.ask("paste", text="x" * _server.MAX_MESSAGE_BYTES)


def test_a_port_that_is_taken(explorer):
    assert f"cannot listen on port {explorer.port}" in command("explore", "--port", explorer.port, status=1)


def test_the_extra_is_named_if_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install 'bigfix[explore]'" in command("explore", status=1)
