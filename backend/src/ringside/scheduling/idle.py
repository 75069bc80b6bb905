"""Holds a lab back while the backend answers a burst of requests.

A class's first click starts a run, and the others are right behind it. On a small host the lab
would take the cores from them, and be disturbed by them in turn.
"""

import asyncio
import time

POLL_INTERVAL_S = 0.01
# One reader's click and stream cost less than this, so their run is held for one poll.
BUSY_CPU_S = 0.005
LONGEST_WAIT_S = 1


async def wait_until_idle() -> None:
    give_up_at_s = time.monotonic() + LONGEST_WAIT_S
    while time.monotonic() < give_up_at_s:
        used_s = time.thread_time()
        await asyncio.sleep(POLL_INTERVAL_S)
        if time.thread_time() - used_s < BUSY_CPU_S:
            return
