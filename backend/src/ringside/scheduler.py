"""Accepts runs, gives each a slot in turn, and sees that each one ends exactly once."""

import asyncio
import logging
import math
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any

from ringside.catalogue import Catalogue
from ringside.errors import HostProblem, Refusal
from ringside.execution import BUG, Execution, deadline_for
from ringside.journal import Journal
from ringside.manifest import Manifest, Params
from ringside.params import check_params
from ringside.readiness import Readiness
from ringside.run_queue import RunQueue
from ringside.runs import AcceptedRun, Outcome, Run, failure, now
from ringside.settings import Settings
from ringside.slots import Slot
from ringside.store import Store, StoreError
from ringside.telemetry.destinations import Destinations

log = logging.getLogger(__name__)

MAX_CALLERS_PER_RUN = 5000
CANCEL_WAIT_S = 10
STORE_RETRY_S = 1
RESTART_RETRY_AFTER_S = 5

CANCELLED = Outcome("cancelled")
INTERRUPTED = failure(
    "internal", "interrupted", "Ringside stopped while this lab was running. Run it again."
)


@dataclass
class LiveRun:
    execution: Execution
    shareable: bool
    announced_position: int | None = None
    task: asyncio.Task[None] | None = None
    done: asyncio.Event = field(default_factory=asyncio.Event)

    def matches(self, lab: Manifest, params: Params) -> bool:
        run = self.execution.run
        return (
            self.shareable
            and not self.execution.stopping
            and run.lab == lab.id
            and lab.effective(run.params) == lab.effective(params)
        )


class Scheduler:
    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        store: Store,
        journal: Journal,
        readiness: Readiness,
        slots: list[Slot],
        telemetry: Destinations,
    ) -> None:
        self._settings = settings
        self._catalogue = catalogue
        self._store = store
        self._journal = journal
        self._readiness = readiness
        self._telemetry = telemetry
        self._queue = RunQueue(slots)
        self._live: dict[str, LiveRun] = {}
        self._closing = False

    def recover(self, *, resume: bool) -> None:
        """Ends the runs that the last backend left running, and may resume those that waited."""
        for run, shareable in self._store.unfinished():
            if run.status == "running":
                self._journal.ended(run, INTERRUPTED, self._latest_end(run))
            elif not self._store.count_callers(run.id):
                self._journal.ended(run, CANCELLED)
            elif resume:
                self._resume(run, shareable)
        self._advance()

    def get(self, run_id: str) -> Run:
        if run := self._journal.read(run_id):
            return run
        raise Refusal(404, "unknown_run", "There is no run with this id.")

    def submit(self, lab_id: str, given: Mapping[str, Any], *, fresh: bool) -> AcceptedRun:
        lab = self._catalogue.find(lab_id)
        params = check_params(lab, given)
        self.require_open()
        self._readiness.require(lab)
        token = secrets.token_urlsafe(32)
        twin = next((live for live in self._live.values() if live.matches(lab, params)), None)
        if twin and not fresh:
            run = self._join(twin, token)
        else:
            run = self._create(lab, params, token, shareable=not fresh)
        return AcceptedRun(**dict(self.get(run.id)), cancel_token=token)

    async def cancel(self, run_id: str, token: str) -> Run:
        """Withdraws one caller. After the last, it waits for the container to go."""
        self.get(run_id)
        if not self._store.withdraw(run_id, token):
            message = "This token does not belong to this run."
            raise Refusal(403, "wrong_token", message, field="cancel_token")
        live = self._live.get(run_id)
        if live and not self._store.count_callers(run_id):
            live.execution.stop(CANCELLED)
            if live.task is None:
                self._journal.ended(live.execution.run, CANCELLED)
                self._release(live)
            with suppress(TimeoutError):
                await asyncio.wait_for(live.done.wait(), CANCEL_WAIT_S)
        return self.get(run_id)

    def require_open(self) -> None:
        if self._closing:
            message = "Ringside is shutting down."
            raise Refusal(503, "shutting_down", message, retry_after_s=RESTART_RETRY_AFTER_S)

    async def close(self) -> None:
        """Ends the runs under way. Those that wait stay in the store for the next start."""
        self._closing = True
        tasks = []
        for live in self._live.values():
            if live.task:
                tasks.append(live.task)
                if live.execution.run.status == "running":
                    live.execution.stop(INTERRUPTED)
                else:
                    live.task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _latest_end(self, run: Run) -> datetime:
        """Not now, which may be days later: the run's links would span all that time."""
        started = self._store.first_event(run.id, "started")
        assert started
        assert run.started_at
        deadline_s = deadline_for(started["estimate_s"], self._settings.deadline_grace_s)
        return min(now(), run.started_at + timedelta(seconds=deadline_s))

    def _resume(self, run: Run, shareable: bool) -> None:
        try:
            lab = self._catalogue.find(run.lab)
            run.params = check_params(lab, run.params)
        except Refusal as refusal:
            message = f"The lab changed while this run waited. {refusal.message}"
            self._journal.ended(run, failure("internal", "lab_changed", message))
            return
        live = LiveRun(Execution(run, lab, self._journal), shareable)
        self._live[run.id] = live
        self._queue.add(run.id, live.execution.estimate_s)

    def _join(self, live: LiveRun, token: str) -> Run:
        run = live.execution.run
        if self._store.count_callers(run.id) >= MAX_CALLERS_PER_RUN:
            message = f"{MAX_CALLERS_PER_RUN} callers already share this run. Try again after it."
            wait_s = math.ceil(live.execution.estimate_s)
            raise Refusal(429, "run_full", message, retry_after_s=wait_s)
        self._store.join(run, token)
        return run

    def _create(self, lab: Manifest, params: Params, token: str, *, shareable: bool) -> Run:
        if self._queue.waiting >= self._settings.max_queued:
            first = next(iter(self._queue.places(time.monotonic()).values()))
            wait_s = max(1, math.ceil(first.estimate_s))
            message = f"The queue is full. Try again in about {wait_s} s."
            raise Refusal(429, "queue_full", message, retry_after_s=wait_s)
        run = Run.new(lab, params)
        execution = Execution(run, lab, self._journal)
        self._queue.add(run.id, execution.estimate_s)
        place = self._queue.places(time.monotonic())[run.id]
        try:
            self._store.create(run, token, asdict(place), shareable=shareable)
        except StoreError:
            self._queue.remove(run.id)
            raise
        self._live[run.id] = LiveRun(execution, shareable, place.position)
        self._advance()
        return run

    def _advance(self) -> None:
        """Fills the free slots, and tells those who moved up."""
        if self._closing:
            return
        now_s = time.monotonic()
        while started := self._queue.start_next(now_s):
            run_id, slot = started
            live = self._live[run_id]
            live.task = asyncio.create_task(self._see_through(live, slot))
        moved = {}
        for run_id, place in self._queue.places(now_s).items():
            if place.position != self._live[run_id].announced_position:
                self._live[run_id].announced_position = place.position
                moved[run_id] = asdict(place)
        try:
            self._journal.moved(moved)
        except StoreError as error:
            log.error("%s", error)

    async def _see_through(self, live: LiveRun, slot: Slot) -> None:
        outcome = await self._perform(live.execution, slot)
        if outcome.error and outcome.error.code == "engine":
            self._readiness.doubt()
        await self._record_end(live.execution.run, outcome)
        self._release(live)

    async def _perform(self, execution: Execution, slot: Slot) -> Outcome:
        try:
            runner = await self._readiness.runner_for(execution.lab)
            grace_s, forwarder = self._settings.deadline_grace_s, self._telemetry.forwarder()
            return await execution.perform(runner, slot, grace_s, forwarder)
        except HostProblem as problem:
            return failure("unsupported_host", "host", str(problem))
        except StoreError as error:
            return failure("internal", "storage", str(error))
        except Exception:
            log.exception("A run of %s failed inside Ringside", execution.lab.id)
            return BUG

    async def _record_end(self, run: Run, outcome: Outcome) -> None:
        """Keeps trying while the disk is full. After a shutdown, the next start ends the run."""
        reported = False
        while True:
            try:
                self._journal.ended(run, outcome)
                return
            except StoreError as error:
                if not reported:
                    log.error("%s", error)
                    reported = True
            if self._closing:
                return
            await asyncio.sleep(STORE_RETRY_S)

    def _release(self, live: LiveRun) -> None:
        run_id = live.execution.run.id
        del self._live[run_id]
        self._queue.remove(run_id)
        live.done.set()
        self._advance()
