"""Many readers of one run. The backend's tests use `follow` too."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, aclosing, suppress

from bench.backend import new_place, started
from bench.finding import Finding
from ringside.cli.rehearsal.connection import Connection, TransportError, allow_connections
from ringside.cli.rehearsal.transcript import Transcript
from ringside.runs import Run

MOST_MEMORY_MB = 400
TIMEOUT_S = 150


async def follow(
    api_url: str, run_id: str, count: int, once_open: Callable[[], object]
) -> list[Transcript]:
    """Reads `count` streams until they close. All are open before `once_open` is called."""
    path = f"/runs/{run_id}/events"
    async with AsyncExitStack() as stack:
        readers = [
            await stack.enter_async_context(aclosing(Connection(api_url))) for _ in range(count)
        ]
        answers = await asyncio.gather(*(reader.open_stream(path, {}) for reader in readers))
        if refused := [answer for answer in answers if answer.status != 200]:
            raise RuntimeError(f"{len(refused)} streams were refused: {refused[0].body!r}")
        await asyncio.to_thread(once_open)
        return await asyncio.gather(*map(_read, readers))


async def _read(reader: Connection) -> Transcript:
    """A stream that is cut is not resumed, so what it missed counts as lost."""
    transcript = Transcript()
    with suppress(TransportError):
        async for chunk in reader.chunks():
            transcript.take(chunk)
    return transcript


def measure(count: int = 2000) -> Iterator[Finding]:
    with new_place("streams") as place, started(place) as backend:
        # After the backend has started, which must see to its own limit.
        allow_connections(count)
        backend.post("/class/pause", paused=True)
        run_id = backend.submit()
        following = follow(
            backend.api_url, run_id, count, lambda: backend.post("/class/pause", paused=False)
        )
        transcripts = asyncio.run(asyncio.wait_for(following, TIMEOUT_S))
        closed_at_s = time.time()
        stored = len(list(backend.events(run_id)))
        run = Run.model_validate(backend.get(f"/runs/{run_id}"))
        peak_mb = backend.peak_memory_mb()
    if run.status != "succeeded" or run.ended_at is None:
        raise RuntimeError(f"The run that the streams followed failed: {run.error}")

    lost = sum(each.lost + stored - each.last_id for each in transcripts)
    repeated = sum(each.repeated for each in transcripts)
    measured = (
        f"{lost} lost and {repeated} repeated, of {stored} events each; "
        f"the last had `end` {closed_at_s - run.ended_at.timestamp():.1f} s after the run"
    )
    what = f"{count:,} open streams of one run"
    yield Finding(f"{what}: events", "none lost or repeated", measured, lost == repeated == 0)
    target, met = f"under {MOST_MEMORY_MB} MB", peak_mb < MOST_MEMORY_MB
    yield Finding(f"{what}: the backend's peak memory", target, f"{peak_mb:.0f} MB", met)
