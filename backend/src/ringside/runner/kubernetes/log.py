"""Passes a pod's log on exactly once, however often its stream breaks."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import aclosing, suppress

from ringside.runner.base import RunnerFault
from ringside.runner.kubernetes.api import Api, Refused, RetryWindow, Unreachable

CHUNK_BYTES = 16 * 1024
REOPEN_PAUSE_S = 1
ROTATED = (
    "The node no longer has the start of the lab's log, so lines may be missing: raise its "
    "kubelet's containerLogMaxSize."
)


class Overlap:
    """Takes a log that is read again and again from its start, and lets through what is new.

    The API can also resume from a time, but only to the second, which repeats or loses lines.
    """

    def __init__(self) -> None:
        self._passed_bytes = 0
        self._passed = hashlib.sha256()
        self.restart()

    def restart(self) -> None:
        self.behind_bytes = self._passed_bytes
        self._reread = hashlib.sha256()

    def new_in(self, chunk: bytes) -> bytes:
        old, new = chunk[: self.behind_bytes], chunk[self.behind_bytes :]
        self._reread.update(old)
        self.behind_bytes -= len(old)
        if old and not self.behind_bytes and self._reread.digest() != self._passed.digest():
            raise RunnerFault(ROTATED)
        self._passed.update(new)
        self._passed_bytes += len(new)
        return new


class Log:
    """Follows one pod's log, and reconnects when the stream breaks."""

    def __init__(self, api: Api, pod: str, take: Callable[[bytes], None]) -> None:
        self._api = api
        self._pod = pod
        self._take = take
        self._overlap = Overlap()

    async def follow(self) -> None:
        """Goes on until it is cancelled. A fault that lasts shows again in `finish`."""
        while True:
            with suppress(Unreachable, Refused):
                await self._read(follow=True)
            await asyncio.sleep(REOPEN_PAUSE_S)

    async def finish(self) -> None:
        """Reads an ended container's log. A followed one may have closed before its last line."""
        retries = RetryWindow()
        while True:
            try:
                await self._read(follow=False)
                break
            except Unreachable as outage:
                await retries.wait_or_raise(outage)
        if self._overlap.behind_bytes:
            raise RunnerFault(ROTATED)

    async def _read(self, *, follow: bool) -> None:
        self._overlap.restart()
        async with aclosing(self._api.log(self._pod, follow=follow)) as chunks:
            async for chunk in chunks:
                for start in range(0, len(chunk), CHUNK_BYTES):
                    if new := self._overlap.new_in(chunk[start : start + CHUNK_BYTES]):
                        self._take(new)
                    # A read from a full buffer does not yield, so a flood would starve the API.
                    await asyncio.sleep(0)
