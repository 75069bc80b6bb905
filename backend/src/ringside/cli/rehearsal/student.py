"""One student: joins, clicks Run, watches the stream and reads the result."""

import asyncio
import time
from collections import Counter
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any, Literal

from ringside.cli.rehearsal.connection import Answer, Connection, TransportError
from ringside.cli.rehearsal.transcript import Transcript
from ringside.cli.signals import finishes_first
from ringside.errors import clip
from ringside.runs import JsonObject

# About what a browser waits before it opens a stream again.
RESUME_AFTER_S = 2
MAX_REASON_CHARS = 300

type Step = Literal["join", "click", "stream", "read"]


class Refused(Exception):
    """The API, or something in front of it, turned a request down."""

    def __init__(self, answer: Answer) -> None:
        try:
            error = answer.json()["error"]
            code, message = clip(error["code"]), error["message"]
        except (TransportError, LookupError, TypeError):
            code, message = (
                "not_the_api",
                f"Something in front of the API answered {answer.status}.",
            )
        super().__init__(message)
        self.label = f"{answer.status} {code}"
        wait = answer.headers.get("Retry-After", "")
        self.retry_after_s = int(wait) if answer.status == 429 and wait.isdecimal() else None


@dataclass(frozen=True)
class JoinTarget:
    """Where students join: with the class code, or else on the instructor's word."""

    api_url: str
    code: str = ""
    secret: str | None = None


@dataclass(frozen=True)
class RunTicket:
    """A student's share in a run, which they can withdraw."""

    run_id: str
    cancel_token: str


class Student:
    """One simulated student, and what happened to them.

    `stop` never cuts a join or a click short: what it made could then not be undone.
    """

    def __init__(self, name: str, request: JsonObject, api_url: str, stop: asyncio.Event) -> None:
        self.name = name
        self.ticket: RunTicket | None = None
        self.transcript = Transcript()
        self.latencies_s: list[tuple[Step, float]] = []
        self.refusals: Counter[str] = Counter()
        self.streams_cut = 0
        self.clicked_at_s = 0.0
        self.result_at_s: float | None = None
        self.trouble: str | None = None
        self._request = request
        self._connection = Connection(api_url)
        self._stop = stop

    async def join(self, delay_s: float, target: JoinTarget) -> None:
        if await self._idle(delay_s):
            await self._noting_trouble(self._join(target))

    async def attend(self, delay_s: float, timeout_s: float) -> None:
        try:
            if self.trouble is None:
                await self._noting_trouble(self._attend(delay_s, timeout_s))
        finally:
            await self._connection.aclose()

    async def _noting_trouble(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except Refused as refusal:
            self.trouble = clip(str(refusal), MAX_REASON_CHARS)
        except TransportError as error:
            self.trouble = f"The connection failed: {error}."

    async def _join(self, target: JoinTarget) -> None:
        body = {"code": target.code, "name": self.name}
        if target.secret:
            async with aclosing(Connection(target.api_url, target.secret)) as instructor:
                answer = await instructor.request("POST", "/class/join", body)
        else:
            answer = await self._connection.request("POST", "/class/join", body)
        self._connection.token = self._check("join", answer).json()["token"]

    async def _attend(self, delay_s: float, timeout_s: float) -> None:
        if not await self._idle(delay_s):
            return
        self.clicked_at_s = time.monotonic()
        give_up_at_s = self.clicked_at_s + timeout_s
        self.ticket = await self._click(give_up_at_s)
        if self.ticket is None:
            return
        path = f"/runs/{self.ticket.run_id}"
        watching = asyncio.create_task(self._watch(f"{path}/events"))
        try:
            async with asyncio.timeout(give_up_at_s - time.monotonic()):
                if not await finishes_first(watching, self._stop):
                    return
        except TimeoutError:
            self.trouble = f"No result came within {timeout_s:g} s."
            return
        finally:
            watching.cancel()
            await asyncio.wait([watching])
        watching.result()
        self._judge(self._check("read", await self._connection.request("GET", path)).json())

    async def _click(self, give_up_at_s: float) -> RunTicket | None:
        """Clicks again when told to. None if the rehearsal was stopped meanwhile."""
        while True:
            answer = await self._connection.request("POST", "/runs", self._request)
            try:
                run = self._check("click", answer).json()
                return RunTicket(run["id"], run["cancel_token"])
            except Refused as refusal:
                wait_s = refusal.retry_after_s
                if wait_s is None or time.monotonic() + wait_s > give_up_at_s:
                    raise
            if not await self._idle(max(wait_s, 1)):
                return None

    async def _watch(self, path: str) -> None:
        while True:
            self._check(
                "stream", await self._connection.open_stream(path, self.transcript.resume())
            )
            with suppress(TransportError):
                async for chunk in self._connection.chunks():
                    self.transcript.take(chunk)
            if self.transcript.ended:
                return
            self.streams_cut += 1
            await asyncio.sleep(RESUME_AFTER_S)

    def _judge(self, run: JsonObject) -> None:
        if run["status"] == "succeeded" and run["rows"]:
            self.result_at_s = time.monotonic()
        elif run["error"]:
            self.trouble = clip(f"The run failed. {run['error']['message']}", MAX_REASON_CHARS)
        else:
            self.trouble = f"The run has no rows: its status is {run['status']}."

    def _check(self, step: Step, answer: Answer) -> Answer:
        self.latencies_s.append((step, answer.latency_s))
        if answer.status not in (200, 202):
            refusal = Refused(answer)
            self.refusals[refusal.label] += 1
            raise refusal
        return answer

    async def _idle(self, seconds: float) -> bool:
        """False if the rehearsal has been stopped."""
        if seconds:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop.wait(), seconds)
        return not self._stop.is_set()
