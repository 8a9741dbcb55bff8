"""On real clusters of two worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from mandelbrot_tools import SEAHORSE, arrays, command

import bigfix as bf
import bigfix.dask
from bigfix_mandelbrot._jobs import _cluster, _work

VIEW = "--re", SEAHORSE[0], "--im", SEAHORSE[1], "--zoom", "1e9", "--size", "64x64"
FILM = "zoom", *VIEW, "--zoom", "1e5", "--seconds", "1"


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_render_equals_the_single_process_one_and_its_tasks_carry_no_orbit(client, monkeypatch):
    submit, submitted = Client.submit, []
    monkeypatch.setattr(
        Client, "submit", lambda *call, **named: submitted.append(call[2:]) or submit(*call, **named)
    )
    command("render", *VIEW, "-o", "alone.npz")
    command("render", *VIEW, "-o", "spread.npz", "--scheduler", client.scheduler.address)
    assert arrays("alone.npz") == arrays("spread.npz")
    assert [tuple(map(type, arguments)) for arguments in submitted] == [(str, int)] * 8
    left = client.run(lambda dask_worker: [name for name in dask_worker.plugins if "bigfix" in name])
    assert list(left.values()) == [[], []]


def test_the_library_maps_a_function_over_blocks(client):
    a, b = bf.random((12, 5), seed=1, bits=192), bf.random(5, seed=2, bits=192)
    x, y = da.from_array(a.to_words(), chunks=(5, 2, 4)), da.from_array(b.to_words(), chunks=3)

    @bf.fuse
    def step(p, q):
        return p * q + p

    expected = step(a, b).to_words()
    result = bigfix.dask.map_blocks(step, x, y)
    assert (result.shape, result.dtype) == (expected.shape, np.uint32)
    assert np.array_equal(client.compute(result).result(), expected)
    nested = bigfix.dask.map_blocks(lambda p, q: step(p, q), x, y)
    assert np.array_equal(client.compute(nested).result(), expected)
    squares = bigfix.dask.map_blocks(bf.square, x)
    assert np.array_equal(client.compute(squares).result(), bf.square(a).to_words())
    less = bigfix.dask.map_blocks(lambda p, q: p < q, x, y)
    assert np.array_equal(less.compute(scheduler="threads"), np.asarray(a < b))


def test_the_library_refuses_what_is_not_words_or_not_an_array():
    with pytest.raises(TypeError, match=r"array 0 must be uint32\[..., words\], not float64"):
        bigfix.dask.map_blocks(abs, da.ones((4, 3)))
    with pytest.raises(TypeError, match="must return one bigfix array, not tuple"):
        bigfix.dask.map_blocks(lambda x: (x, x), da.ones((4, 3), dtype=np.uint32))


def test_a_film_is_the_same_when_a_worker_is_killed_midway(client, monkeypatch):
    command(*FILM, "-o", "alone.mp4")
    victims, put, stored = list(client.run(os.getpid).values())[:1], _work.WorkFolder.put, []

    def put_and_kill(work, name, data):
        put(work, name, data)
        stored.append(name)
        if len(stored) == 6:
            os.kill(victims.pop(), signal.SIGKILL)

    monkeypatch.setattr(_work.WorkFolder, "put", put_and_kill)
    command(*FILM, "-o", "spread.mp4", "--scheduler", client.scheduler.address)
    assert not victims
    assert len(stored) > 20
    assert Path("spread.mp4").read_bytes() == Path("alone.mp4").read_bytes()


def test_workers_starts_a_cluster_that_listens_on_loopback_only(monkeypatch):
    command("render", *VIEW, "-o", "alone.npz")
    me, put, hosts = psutil.Process(), _work.WorkFolder.put, set()
    others = set(me.children(recursive=True))

    def put_and_look(work, name, data):
        put(work, name, data)
        for process in {me, *me.children(recursive=True)} - others:
            hosts.update((process.pid, c.laddr.ip) for c in process.net_connections() if c.status == "LISTEN")

    monkeypatch.setattr(_work.WorkFolder, "put", put_and_look)
    command("render", *VIEW, "-o", "spread.npz", "--workers", "2")
    assert arrays("alone.npz") == arrays("spread.npz")
    assert [host for _, host in hosts] == ["127.0.0.1"] * 3


def test_workers_are_spread_over_the_gpus(monkeypatch):
    class Device:
        def __init__(self, index, kind):
            self.index, self.kind = index, kind

    devices = [Device(0, "gpu"), Device(1, "cpu"), Device(2, "gpu")]
    monkeypatch.setattr(bf, "devices", lambda: devices)
    monkeypatch.setattr(_cluster._opencl, "chosen", lambda wanted: devices[int(wanted or 0)])
    monkeypatch.setattr(_cluster._opencl, "on_host", lambda: False)
    assert [_cluster.local_devices(wanted) for wanted in (None, "1", "2")] == [[0, 2], [1], [2]]


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_an_error(monkeypatch, listening):
    monkeypatch.setattr(_cluster, "CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) if listening else socket.socket() as ours:
        if not listening:
            ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        output = command("render", "-o", "a.png", "--scheduler", address, status=1)
    assert f"cannot reach a Dask scheduler at {address}" in output
    assert not list(Path().iterdir())


def test_nothing_else_needs_the_extras():
    script = """
import sys
sys.modules.update(dask=None, distributed=None, OpenEXR=None, imageio_ffmpeg=None)
from bigfix_mandelbrot._cli._cli import app
for line in "render --size 8x8 -o a.png", "render -o b.png --workers 2", "render -o b.exr", "zoom -o b.mp4":
    app(line.split(), standalone_mode=False)
"""
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    assert [path.name for path in Path().iterdir()] == ["a.png"]
    assert all(f"pip install 'bigfix[{extra}]'" in errors for extra in ("dask", "exr", "video"))
