"""A lab waits for a burst of requests to pass, but not for ever."""

import asyncio
import time

import pytest

from ringside.scheduling import idle


async def burst(requests: int) -> None:
    for _ in range(requests):
        until_s = time.thread_time() + 2 * idle.BUSY_CPU_S
        while time.thread_time() < until_s:
            pass
        await asyncio.sleep(0)


@pytest.mark.parametrize(
    ("longest_wait_s", "requests", "outlasted"), [(3600, 10, True), (0.05, 10**6, False)]
)
def test_it_outlasts_a_burst_that_ends_in_time(monkeypatch, longest_wait_s, requests, outlasted):
    monkeypatch.setattr(idle, "LONGEST_WAIT_S", longest_wait_s)

    async def scenario():
        answering = asyncio.create_task(burst(requests))
        await idle.wait_until_idle()
        return answering.done()

    assert asyncio.run(scenario()) == outlasted
