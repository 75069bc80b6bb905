"""`ringside start` in a thread of the tests' own process, on the scripted runner."""

import asyncio
import io
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from typing import Self
from unittest import mock

from rig.backend import Backend, api_client
from rig.scripted import ScriptedRunner
from rig.waiting import TIMEOUT_S, until
from ringside.cli import start
from ringside.runner.slots import CPUS_PER_SLOT
from ringside.service import open_service

POLL_S = 0.005

# Tells apart the logs of two backends that are up at once.
_serving: ContextVar[Backend | None] = ContextVar("serving", default=None)


class InProcessBackend(Backend):
    """A backend with one slot, on a loopback port. `output` is its log.

    Its data folder stays locked until pytest exits. A test of restarts, signals or stdout needs a
    process: `Backend(scripted)`.
    """

    def __enter__(self) -> Self:
        self.runner = ScriptedRunner()
        self._log = io.StringIO()
        with ExitStack() as stack:
            self._capture_log(stack)
            thread = stack.enter_context(ThreadPoolExecutor(1))
            with mock.patch.multiple(
                start,
                stop_on_signals=self._stop_event,
                open_service=partial(open_service, examine=self.runner.examine),
            ):
                self._ended = thread.submit(asyncio.run, self._serve())
                stack.callback(self._shut_down)
                api_url = until(self._announced_url, "the backend's URL", poll_s=POLL_S)
            self.url = api_url.removesuffix("api/v1")
            self.api = api_client(api_url)
            until(self._has_started, "the look at the host", poll_s=POLL_S)
            self._clean_up = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.api.close()
        self._clean_up.close()
        assert "Traceback" not in self.output, self.output

    @property
    def output(self) -> str:
        return self._log.getvalue()

    def forget_output(self) -> None:
        """For a test that causes a traceback on purpose."""
        self._log.seek(0)
        self._log.truncate()

    def _capture_log(self, stack: ExitStack) -> None:
        handler = logging.StreamHandler(self._log)
        handler.addFilter(lambda _: _serving.get() is self)
        logging.root.addHandler(handler)
        stack.callback(logging.root.removeHandler, handler)
        ours = logging.getLogger("ringside")
        stack.callback(ours.setLevel, ours.level)
        ours.setLevel(logging.INFO)

    async def _serve(self) -> None:
        _serving.set(self)
        # Affinity belongs to a thread, and the slots are planned from this one's.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CPUS_PER_SLOT])
        await start.start(self.instance.settings)

    def _stop_event(self) -> asyncio.Event:
        stop = asyncio.Event()
        self._request_stop = partial(asyncio.get_running_loop().call_soon_threadsafe, stop.set)
        return stop

    def _shut_down(self) -> None:
        if not self._ended.done():
            self._request_stop()
        self._ended.result(TIMEOUT_S)

    def _announced_url(self) -> str | None:
        assert not self._ended.done(), self.output
        holder = self.instance.installation.holder()
        return holder and holder.api_url

    def _has_started(self) -> bool:
        return self.api.get("/startup").json()["startup"] is None
