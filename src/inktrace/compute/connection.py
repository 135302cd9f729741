"""Reaching a Dask scheduler, and saying why not."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import dask.config
from distributed import Client, KilledWorker, Security
from distributed.client import ClosedClientError
from distributed.core import rpc

from inktrace.errors import InktraceError

CONNECT_S = 4.0
_BUSY_S = 10


@contextmanager
def connected(address: str) -> Iterator[Client]:
    """A client whose failures come as one message, without Dask's own logs and warnings."""
    with _quiet(), dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        try:
            with ThreadPoolExecutor(1) as thread:  # A notebook already runs an event loop in this thread.
                thread.submit(asyncio.run, asyncio.wait_for(_greet(address), CONNECT_S)).result()
            client = Client(address, timeout=_BUSY_S, set_as_default=False)
        except Exception as error:
            cause = str(error) if isinstance(error, ValueError | TypeError) else "it does not answer"
            raise InktraceError(
                f"Cannot reach a Dask scheduler at {address}: {cause}. "
                "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        try:
            yield client
        except KilledWorker:
            raise InktraceError(
                "One piece of work ended several Dask workers in a row. Give them more memory "
                "(--memory-limit), and see their logs."
            ) from None
        except (OSError, CancelledError, ClosedClientError) as error:
            raise InktraceError(
                f"Lost the Dask scheduler at {address} ({type(error).__name__}). "
                "Run the same command again when it is back; finished fits are kept."
            ) from None
        finally:
            with suppress(Exception):
                client.close(timeout=2)


async def _greet(address: str) -> None:
    """`Client` waits for ever at a port where something else listens, such as the dashboard's."""
    async with rpc(address, connection_args=Security().get_connection_args("client")) as server:
        if (await server.identity())["type"] != "Scheduler":
            raise ValueError("that is a worker's address")


@contextmanager
def _quiet() -> Iterator[None]:
    logs = [logging.getLogger(name) for name in ("distributed", "distributed.client")]
    levels = [each.level for each in logs]
    for each in logs:
        each.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for each, level in zip(logs, levels, strict=True):
            each.setLevel(level)
