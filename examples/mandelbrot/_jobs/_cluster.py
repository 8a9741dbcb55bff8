"""Starts or connects to the Dask cluster that the options ask for. Dask is imported only if they do."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING

import bigfix as bf

from .._support import _opencl
from .._support._extras import optional
from .._support._progress import Reporter
from ._jobs import Runner

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 4
MAX_WORKERS = 256
LOOPBACK = "127.0.0.1"


def local_devices(wanted: str | None) -> list[int | None]:
    """Returns the devices for local workers: the one that was named, or else every GPU, or else the CPU.

    Beside GPUs, a CPU would only hold up the last pieces. Without a driver, the only one is None.
    """
    if _opencl.on_host():
        return [None]
    best = _opencl.chosen(wanted)
    if best.kind == "cpu" or (wanted or "gpu").lower() != "gpu":
        return [best.index]
    return [device.index for device in bf.devices() if device.kind == "gpu"]


def _client(distributed: ModuleType, address: str) -> "Client":
    import asyncio

    async def greet() -> None:  # a Client would wait for ever at a port that accepts and says nothing
        security = distributed.Security().get_connection_args("client")
        (await distributed.comm.connect(address, CONNECT_SECONDS, **security)).abort()

    try:
        asyncio.run(asyncio.wait_for(greet(), CONNECT_SECONDS))
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, ValueError) as error:
        cause = str(error) or f"no answer in {CONNECT_SECONDS} seconds"
        raise OSError(f"cannot reach a Dask scheduler at {address}: {cause}") from None


@contextmanager
def connected(
    scheduler: str | None, workers: int | None, device: str | None, reporter: Reporter
) -> Iterator[Runner | None]:
    """Yields a function that makes pieces on the cluster, or None if the options ask for no cluster."""
    if scheduler is None and workers is None:
        yield None
        return
    if scheduler is not None and workers is not None:
        raise ValueError("give either --scheduler or --workers, not both")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise ValueError(f"--workers must be between 1 and {MAX_WORKERS}")
    distributed = optional("distributed", "dask", "A cluster")
    from ._tasks import run

    with ExitStack() as stack:
        logging.disable(logging.ERROR)  # Dask logs tracebacks; what stops the work is raised as well
        stack.callback(logging.disable, logging.NOTSET)
        if workers:
            devices = local_devices(device)
            cluster = distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host=LOOPBACK,
                dashboard_address=f"{LOOPBACK}:0",
                worker_dashboard_address=f"{LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                memory_limit=None,
                silence_logs=logging.CRITICAL,
            )
            client = distributed.Client(stack.enter_context(cluster), set_as_default=False)
        else:
            devices, client = [], _client(distributed, scheduler or "")
        yield partial(run, stack.enter_context(client), devices, reporter)
