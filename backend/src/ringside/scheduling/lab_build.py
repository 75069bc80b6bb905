"""The build of the labs, which set-up leaves running so that the site need not wait for it.

Set-up forks the builder, and then becomes the backend. Over a socket, the builder sends one
`Report` a line, and closes its end as it exits. It stops as soon as ours closes, however the
backend ends.
"""

import asyncio
import logging
import os
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from pydantic import BaseModel

from ringside.errors import HostProblem

log = logging.getLogger(__name__)

VARIABLE = "RINGSIDE_BUILDER"
SECONDS_BETWEEN_LOG_LINES = 15
LONGEST_REPORT_BYTES = 1 << 20
FAILED = (
    "The labs could not be built: Ringside's log has the error. Fix that and start it again, "
    "and finished steps are kept."
)


class Progress(BaseModel):
    """What Ringside is doing before it can accept runs. `fraction` is that of this step alone."""

    message: str
    fraction: float | None


class Report(BaseModel):
    progress: Progress | None = None
    error: str | None = None


class LabBuild:
    """Follows the build's progress, and learns how it ended."""

    def __init__(self, pid: int, reports: asyncio.StreamReader) -> None:
        self.progress: Progress | None = None
        # Set by the first report. A builder that finds everything built makes none.
        self.has_work = asyncio.Event()
        self._next_log_at_s = 0.0
        self._ending = asyncio.create_task(self._follow(pid, reports))

    async def succeeded(self) -> bool:
        return await asyncio.shield(self._ending)

    async def require_success(self) -> None:
        """Waits for the end. After a failure, the staged image may be that of older sources."""
        if not await self.succeeded():
            raise HostProblem(FAILED)

    async def _follow(self, pid: int, reports: asyncio.StreamReader) -> bool:
        async for line in reports:
            report = Report.model_validate_json(line)
            for text in (report.error or "").splitlines():
                log.error("%s", text)
            if report.progress:
                self._advance(report.progress)
        self.progress = None
        _, status = await asyncio.to_thread(os.waitpid, pid, 0)
        return status == 0

    def _advance(self, progress: Progress) -> None:
        is_new_step = self.progress is None or self.progress.message != progress.message
        self.progress = progress
        self.has_work.set()
        if is_new_step or time.monotonic() >= self._next_log_at_s:
            self._next_log_at_s = time.monotonic() + SECONDS_BETWEEN_LOG_LINES
            share = " ..." if progress.fraction is None else f": {progress.fraction:.0%}"
            log.info("%s%s", progress.message, share)


@asynccontextmanager
async def inherited_build() -> AsyncIterator[LabBuild | None]:
    """The build that set-up left running, if it started this process. It is over afterwards."""
    if not (handed_over := os.environ.pop(VARIABLE, "")):
        yield None
        return
    pid, descriptor = map(int, handed_over.split(":"))
    os.set_inheritable(descriptor, False)
    reports, writer = await asyncio.open_unix_connection(
        sock=socket.socket(fileno=descriptor), limit=LONGEST_REPORT_BYTES
    )
    build = LabBuild(pid, reports)
    try:
        yield build
    finally:
        with suppress(OSError):
            writer.write_eof()
        await build.succeeded()
        writer.close()
