"""A run's private bridge, which is removed on every path."""

import logging
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from ringside.runner.base import Job
from ringside.runner.cleanup_retry import remove_now_or_later
from ringside.runner.engine.client import Engine, EngineError, end_process
from ringside.runner.engine.hardening import Sandbox, bridge_arguments, bridge_name

log = logging.getLogger(__name__)

CLEANER_TIMEOUT_S = 30
# If the backend is killed, this tries until the containers' own cleaners have cleared the way.
CLEANER = """
seconds=$1; shift
read -r _
until "$@" || [ $((seconds -= 1)) -le 0 ]; do sleep 1; done
"""


@asynccontextmanager
async def private_bridge(sandbox: Sandbox, job: Job) -> AsyncIterator[None]:
    """Raises EngineError if the engine cannot make one."""
    engine, name = sandbox.engine, bridge_name(job)
    cleaner = await engine.spawn(
        *("/bin/sh", "-c", CLEANER, "ringside-cleaner", str(CLEANER_TIMEOUT_S)),
        *(*engine.command, "network", "rm", name),
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
    )
    try:
        await engine.call(*bridge_arguments(sandbox, job))
        yield
    finally:
        await _remove(engine, name)
        await end_process(cleaner)


async def remove_leftover_bridges(engine: Engine, label_filter: str) -> None:
    """A host on which networks do not work can still run the labs that need none."""
    try:
        names = await engine.call("network", "ls", "--format={{.Name}}", label_filter)
    except EngineError as error:
        log.warning("Could not look for leftover networks: %s", error.complaint)
        return
    for name in names.split():
        await _remove(engine, name)


async def _remove(engine: Engine, name: str) -> None:
    await remove_now_or_later(f"the network {name}", partial(_try_removing, engine, name))


async def _try_removing(engine: Engine, name: str) -> str | None:
    try:
        await engine.call("network", "rm", name)
    except EngineError as error:
        if not any(text in error.complaint.lower() for text in ("not found", "no such network")):
            return error.complaint
    return None
