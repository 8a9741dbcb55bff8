"""The explorer in Chromium, through what a user does. `pytest` runs this only when it is named.

It needs selenium, and Debian's chromium and chromium-driver. BIGFIX_MANDELBROT names another command to test.
"""

import base64
import io
import itertools
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pytest
from mandelbrot_tools import pixels
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import bigfix_mandelbrot as mb

WIDTH, HEIGHT = 720, 640
DEEP = "#re=0&im=1&zoom=1e100"


@pytest.fixture(scope="module")
def server():
    named = os.environ.get("BIGFIX_MANDELBROT")
    line = [named] if named else [sys.executable, "-m", "bigfix_mandelbrot"]
    line += ["explore", "--port", "0", "--no-browser"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            server.address = server.stdout.readline().strip() or pytest.fail(server.stderr.read())
            yield server
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.communicate(timeout=30)[1]
            assert server.returncode == 0
        finally:
            server.kill()


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or pytest.fail("chromium is not installed")
    for flag in "--headless", "--no-sandbox", "--disable-dev-shm-usage", "--disable-background-networking":
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser


class User:
    def __init__(self, browser, address):
        self.browser, self.address = browser, address

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    @property
    def place(self):
        return dict(parse_qsl(self.browser.current_url.partition("#")[2]))

    def until(self, condition):
        return WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 0.5, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def rest(self):
        self.until(lambda: self["status"].text == "Ready")

    def visit(self, fragment=""):
        self.browser.get("about:blank")
        self.browser.get(self.address + fragment)
        self.rest()
        self.until(lambda: self.place)

    def arrives(self, **wanted):
        """At a place with those numbers in its address."""
        self.until(lambda: all(Decimal(self.place.get(k, "nan")) == Decimal(v) for k, v in wanted.items()))

    def reads(self, words):
        self.until(lambda: words in self["toast"].text)

    def at(self, right, down):
        return ActionChains(self.browser, 0).move_to_element_with_offset(self["picture"], right, down)

    def press(self, *keys):
        ActionChains(self.browser, 0).send_keys(*keys).perform()

    def type(self, name, text):
        self[name].clear()
        self[name].send_keys(text)

    def picture(self):
        address = self.browser.execute_script("return arguments[0].toDataURL()", self["picture"])
        return pixels(io.BytesIO(base64.b64decode(address.partition(",")[2])))[..., :3].astype(int)

    def sees(self, picture):
        self.until(lambda: np.abs(self.picture() - picture).mean() < 4)

    def hand_over(self, how, text, name=None):
        """Pastes text, or drops it as a file. No driver can do either from outside the page."""
        script = """
            const [how, text, name] = arguments, data = new DataTransfer();
            name ? data.items.add(new File([text], name)) : data.setData("text", text);
            const Kind = how === "drop" ? DragEvent : ClipboardEvent;
            dispatchEvent(new Kind(how, {dataTransfer: data, clipboardData: data}));
        """
        self.browser.execute_script(script, how, text, name)


@pytest.fixture
def user(browser, server):
    (user := User(browser, server.address)).resize(WIDTH, HEIGHT)
    yield user
    assert not [entry for entry in browser.get_log("browser") if "status of 400" not in entry["message"]]


@contextmanager
def suspended(server):
    server.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.send_signal(signal.SIGCONT)


def rendered(*place, **colours):
    return mb.colour(mb.render(mb.View(*place, WIDTH // 2, HEIGHT // 2), supersample=2), **colours)


def test_moving_about_at_depth(user):
    user.visit(DEEP)
    user.at(80, 0).click_and_hold().move_by_offset(-80, 0).move_by_offset(-80, 0).release().perform()
    user.arrives(re="1e-100")
    user.press(Keys.LEFT, Keys.LEFT, "+")
    user.arrives(re=0, zoom="2e100")
    user.at(160, 0).double_click().perform()
    user.arrives(re="3.75e-101", zoom="8e100")
    ActionChains(user.browser).scroll_from_origin(
        ScrollOrigin.from_element(user["picture"]), 0, -50
    ).perform()
    user.until(lambda: Decimal(user.place["zoom"]) > Decimal("8e100"))
    place = user.place
    user.sees(picture := rendered(place["re"], place["im"], place["zoom"]))

    user["undo"].click()
    user.arrives(zoom="8e100")
    user.press("z")
    user.arrives(re=0, zoom="2e100")
    user.press("y", "y")
    user.arrives(**place)
    user.browser.refresh()
    user.sees(picture)


def test_a_pinch(user):
    user.visit(DEEP)
    for kind, apart in ("touchStart", 50), ("touchMove", 100), ("touchMove", 150), ("touchEnd", None):
        points = [{"x": WIDTH / 2 + side * apart, "y": HEIGHT / 2} for side in (-1, 1) if apart]
        user.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    user.until(lambda: float(user.place["zoom"]) == pytest.approx(3e100))


def test_a_minibrot_and_its_pixels(user):
    user.visit()
    user.at(-160, 0).send_keys("m").perform()
    user.reads("Found a minibrot of period 3.")
    user.until(lambda: user.place["re"].startswith("-1.754877666"))
    user["open-location"].click()
    user.type("pixels", "20" + Keys.ENTER)
    user.reads("All 20 pixels are right.")
    user.at(-200, 0).double_click().perform()
    user.until(lambda: not user["toast"].is_displayed())


def test_a_fast_wheel_outward_stops_at_the_whole_set(user):
    user.visit(DEEP)
    spin = """
        for (let turn = 0; turn < arguments[1]; turn++)
            arguments[0].dispatchEvent(new WheelEvent("wheel", {deltaY: 300, clientX: 100, clientY: 200}));
    """
    user.browser.execute_script(spin, user["picture"], 100)
    user.until(lambda: float(user.place["zoom"]) == pytest.approx(1e100 / 1.5**300))
    assert abs(float(user.place["re"])) < 4 / float(user.place["zoom"]) * 2
    user.browser.execute_script(spin, user["picture"], 2000)
    user.arrives(re="-0.75", im=0, zoom=1)
    user.sees(rendered("-0.75", 0, 1))
    assert not user["toast"].is_displayed()


def test_pasted_coordinates_do_not_depend_on_the_file_before(user):
    re, im = "-0." + "7436" * 75, "0." + "1318" * 75
    user.visit()
    user.hand_over("drop", "Re: 0\nIm: 1\nZoom: 10\nRotateAngle: 30", "turned.kfr")
    user.until(lambda: user.place.get("reflect") == "true")
    user.hand_over(
        "paste", "\n".join(textwrap.wrap(f"Re: {re}", 72) + textwrap.wrap(f"Im: {im}", 72)) + "\nRadius: 0.01"
    )
    user.arrives(re=re, im=im, zoom=200)
    assert not user.place.keys() & {"reflect", "rotate"}
    user.hand_over("paste", "Re: 0\nIm: 1\nSize: 1e-5")
    user.reads("Size means different things")
    user.hand_over("paste", "Re: 0\nIm: 1\nZoom: 10\nFractalType: 20")
    user.reads("another fractal (FractalType is 20)")


def test_a_typed_limit_stays_and_another_does_not(user):
    user.visit()
    user.at(-160, 0).send_keys("m").perform()
    user.until(lambda: "limit" in user.place)
    user["open-location"].click()
    user.type("zoom", "3" + Keys.ENTER)
    user.until(lambda: user.place["zoom"] == "3" and "limit" not in user.place)
    user.type("limit", "777" + Keys.ENTER)
    user.arrives(limit=777)
    user.press(Keys.ESCAPE, Keys.HOME)
    user.arrives(zoom=1, limit=777)
    user.at(-160, 0).send_keys("m").perform()
    user.until(lambda: user.place["re"].startswith("-1.754877666"))
    user.hand_over("paste", "0 1 50")
    user.arrives(zoom=50, limit=777)


def test_undo_ends_a_search_and_new_colours_do_not(user, server):
    user.visit(DEEP)
    user.press("+", "c")
    user.arrives(zoom="2e100")
    for act, goes_on in (
        (lambda: user["palettes"].find_elements("tag name", "button")[1].click(), True),
        (user["undo"].click, False),
    ):
        user.rest()
        with suspended(server):
            user.at(-200, 0).send_keys("m").perform()
            user.until(user["task"].is_displayed)
            act()
            assert user["task"].is_displayed() == goes_on
        if goes_on:
            user.reads("Found a minibrot")
            user.until(lambda: Decimal(user.place["zoom"]) > Decimal("1e150"))
    user.arrives(zoom="2e100")


def test_a_server_that_is_suspended(user, server):
    user.visit(DEEP)
    with suspended(server):
        user.until(lambda: "does not answer" in user["status"].text)
        user.press("+")
    user.arrives(zoom="2e100")
    user.rest()
    assert not user["toast"].is_displayed()


def test_rotating(user):
    user.visit(DEEP)
    user.press("r", "r", "l")
    user.arrives(rotate=30)
    user["rotate"].send_keys(Keys.RIGHT * 5)
    user.sees(mb.colour(mb.render(mb.View(0, 1, "1e100", WIDTH // 2, HEIGHT // 2, rotate=35), supersample=2)))


@pytest.mark.parametrize("size", [(1280, 720), (660, 400), (560, 320), (360, 640), (320, 480)], ids=str)
def test_every_control_has_a_name_and_room(user, size):
    user.resize(*size)
    user.visit("#re=0&im=1&zoom=1.234567890123456789012345678901234567890E%2B100")
    user.hand_over("paste", "Re: 0\nIm: 1\nSize: 1e-5")
    user.reads("Size")
    for panel in "find", "colours", "save", "help", "location":
        user[f"open-{panel}"].click()
        assert all(
            x.accessible_name for x in user[panel].find_elements("css selector", "input, select, textarea")
        )
        boxes = [user[name].rect for name in ("readout", "messages", "tools", panel)]
        ends = [(box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]) for box in boxes]
        assert all(min(box) >= 0 and box[2] <= size[0] and box[3] <= size[1] for box in ends)
        for a, b in itertools.combinations(ends, 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], panel
    hidden = "const [box] = arguments; return box.scrollHeight - box.scrollTop - box.clientHeight"
    assert user.browser.execute_script(hidden, user["zoom"]) <= 1


def test_colours_and_saving(user, tmp_path):
    user.browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": os.getcwd()}
    )
    user.visit(DEEP)
    user.press("c", Keys.TAB, Keys.TAB, Keys.ENTER)
    user.sees(rendered(0, 1, "1e100", palette="ember"))
    user["density"].send_keys(Keys.RIGHT * 20)
    user.sees(picture := rendered(0, 1, "1e100", palette="ember", density=2))

    user["open-save"].click()
    user["save-png"].click()
    user.until((saved := tmp_path / "mandelbrot-1e100.png").exists)
    assert np.abs(pixels(saved) - picture.astype(int)).mean() < 1
    user.type("width", "60000")
    user.type("height", "4000" + Keys.ENTER)
    user.until(lambda: "Iterating" in user["task"].text)
    user.press(Keys.ESCAPE, Keys.ESCAPE)
    assert (user["save"].is_displayed(), user["task"].is_displayed()) == (False, True)
    asks = "const leaving = new Event('beforeunload', {cancelable: true}); return !dispatchEvent(leaving)"
    assert user.browser.execute_script(asks)
    user["task-cancel"].click()
    assert not user.browser.execute_script(asks)
    user["open-save"].click()
    user["save-kfr"].click()
    user.until((location := tmp_path / "mandelbrot-1e100.kfr").exists)
    assert mb.read_location(location).zoom == Decimal("1e100")

    for file in saved, location:
        user.visit()
        user["file"].send_keys(str(file))
        user.sees(picture)
    Image.new("RGB", (9, 9)).save(photo := tmp_path / "photo.jpg", comment="Lens: 50 mm")
    user["file"].send_keys(str(photo))
    user.reads("only a picture that comes straight from a renderer has one. To use its colours")


def test_typing_pasting_and_dropping(user):
    user.visit(DEEP)
    user["open-location"].click()
    user.type("limit", "lots" + Keys.ENTER)
    user.reads("The iteration limit must be a whole number")
    user.type("limit", "4321" + Keys.ENTER)
    user.press(Keys.ESCAPE, "-")
    user.arrives(zoom="5e99", limit=4321)
    assert user["limit-shown"].text == "4,321"

    user.hand_over("paste", "-2, 0, 1e20")
    user.arrives(re=-2, im=0, zoom="1e20")
    user.hand_over("drop", 'real = "0"\nimag = "1"\nzoom = "1e5"\n"<img src=x>" = 1', "<b>place.toml")
    user.reads("Opened <b>place.toml.\nNot applied: <img src=x>.")
    user.arrives(zoom="1e5")
    user.hand_over("drop", "Re: 0\nPower: 30", "cubic.kfr")
    user.reads("Cannot open cubic.kfr: it describes another fractal")
    Path("two.map").write_text("255 0 0\n0 0 255\n")
    user["palette-file"].send_keys(str(Path("two.map").resolve()))
    user.until(lambda: user.place.get("palette") == "#ff0000,#0000ff")


def test_a_damaged_address_leads_to_the_start(user):
    user.browser.get("about:blank")
    user.browser.get(user.address + "#re=0.1x&im=0")
    user.reads("Re must be a finite decimal number")
    user.until(lambda: user.place == {"re": "-0.75", "im": "0", "zoom": "1"})


def test_formulas_julia_sets_and_shear(user):
    user.visit()
    user.press("k")
    Select(user["named"]).select_by_value("burning-ship")
    user.until(lambda: user.place.get("formula") == "burning-ship")
    user.rest()
    shown = lambda: user.browser.execute_script("return arguments[0].toDataURL()", user["preview"])  # noqa: E731
    user.until(lambda: len(shown()) > 10_000)
    first = shown()
    user.at(-160, 40).perform()
    user.until(lambda: shown() != first)
    user["picture"].send_keys("j")
    user.until(lambda: "julia" in user.place)
    assert [round(float(part), 1) for part in user.place["julia"].split(",")] == pytest.approx(
        [-1, -0.25], abs=0.06
    )
    user.rest()
    user["switch"].click()
    user.until(lambda: "julia" not in user.place)
    user.visit("#re=0.411859766426085206&im=-1.207100984949542698&zoom=1e15&formula=burning-ship")
    user.press("u")
    user.reads("stretched")
    user.until(lambda: float(user.place.get("stretch", 1)) > 1.1)
