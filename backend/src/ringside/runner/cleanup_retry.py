"""Removes what an engine could not, as when it went down in mid-run, once it can."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from ringside.logs import background

log = logging.getLogger(__name__)

FIRST_PAUSE_S = 2
LONGEST_PAUSE_S = 20
# After this, or after a shutdown, it is left to the sweep at the next start.
TIMEOUT_S = 24 * 3600

# It returns the engine's complaint, or None once the thing is gone.
type Removal = Callable[[], Awaitable[str | None]]

# The event loop keeps only weak references to its tasks.
_pending: set[asyncio.Task[None]] = set()


async def remove_now_or_later(what: str, remove: Removal) -> None:
    if complaint := await remove():
        log.error("Could not remove %s, and will try again: %s", what, complaint)
        task = background(_keep_trying(what, remove), f"removing {what}")
        _pending.add(task)
        task.add_done_callback(_pending.discard)


async def _keep_trying(what: str, remove: Removal) -> None:
    give_up_at_s, pause_s = time.monotonic() + TIMEOUT_S, FIRST_PAUSE_S
    while time.monotonic() < give_up_at_s:
        await asyncio.sleep(pause_s)
        if await remove() is None:
            log.info("Removed %s.", what)
            return
        pause_s = min(2 * pause_s, LONGEST_PAUSE_S)
    log.error("Gave up removing %s: the next start will try again.", what)
