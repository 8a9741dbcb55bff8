"""Runs a job on a Dask cluster, with one copy of the job on each worker, and a task for each piece."""

import hashlib
import pickle
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any

from distributed import Client, KilledWorker, Worker, WorkerPlugin, as_completed, get_worker

import bigfix as bf

from .._support._progress import Reporter
from .._support._types import Done
from ._jobs import Job

AHEAD = 3  # tasks for each worker thread: enough to keep it busy, and few enough to bound what results hold


class JobPlugin(WorkerPlugin):  # type: ignore[misc]
    """Carries the job and its orbit.

    Dask sends a plugin once to each worker, also to one that joins later.
    """

    def __init__(self, job: Job[Any], devices: list[int | None]) -> None:
        self.job, self.devices = job, devices

    def setup(self, worker: Worker) -> None:
        # The workers of a local cluster are named 0, 1, 2 and so on. Others take their machine's best device.
        self._device = self.devices[int(worker.name) % len(self.devices)] if self.devices else None
        if self.devices:  # Ctrl-C reaches local workers too, but it is for the command to end them
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        if self.devices == [None]:  # the command has said already that there is no driver
            warnings.filterwarnings("ignore", category=RuntimeWarning, module="bigfix")
        self._lock = threading.Lock()
        self._make: Callable[[int, Done], object] | None = None

    def piece(self, index: int) -> bytes:
        with self._lock, bf.options(device=self._device):
            self._make = self._make or self.job.start()
            piece = self._make(index, lambda samples: None)
        return bytes(self.job.pack(piece))


def make_piece(name: str, index: int) -> tuple[int, bytes]:
    return index, get_worker().plugins[name].piece(index)


def run(
    client: Client,
    devices: list[int | None],
    reporter: Reporter,
    job: Job[Any],
    indices: list[int],
    done: Done,
) -> Iterator[tuple[int, bytes]]:
    """Yields the packed pieces with those indices, each with its index, in the order in which they finish."""
    # Named by content, so that a command which was killed and run again replaces what it left behind.
    name = f"bigfix-{hashlib.sha256(pickle.dumps(job)).hexdigest()[:16]}"
    sizes, waiting, running = job.sizes(), iter(indices), as_completed(loop=client.loop)
    try:
        if not client.nthreads():
            reporter.note("waiting for a worker to join the Dask cluster")
        client.register_plugin(JobPlugin(job, devices), name=name)
        for _ in indices:
            vacancies = AHEAD * max(1, sum(client.nthreads().values())) - running.count()
            running.update(
                [client.submit(make_piece, name, i, pure=False) for i in islice(waiting, max(0, vacancies))]
            )
            index, data = next(running).result()
            yield index, data
            done(sizes[index])
    except (CancelledError, KilledWorker) as error:
        raise RuntimeError(f"the Dask cluster gave up: {error}") from None
    except ImportError as error:
        raise RuntimeError(f"the Dask workers need the same bigfix as this machine: {error}") from None
    finally:
        running.clear()
        if client.status == "running":
            with suppress(KeyError, OSError, ValueError):  # a worker may be gone, or only just starting
                client.unregister_worker_plugin(name)
