"""Accepts runs, gives each a slot in turn, and sees that each one ends exactly once."""

import asyncio
import logging
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import Manifest
from ringside.catalogue.params import check_params
from ringside.classroom.callers import LOCAL, Caller
from ringside.config.settings import Settings
from ringside.errors import HostProblem, Refusal, unknown_run
from ringside.runner.slots import Slot
from ringside.runs import AcceptedRun, Outcome, Run, failure, now, request_key
from ringside.scheduling.admission import Admission
from ringside.scheduling.execution import BUG, Execution, deadline_for
from ringside.scheduling.idle import wait_until_idle
from ringside.scheduling.live_run import LiveRun
from ringside.scheduling.readiness import Readiness
from ringside.scheduling.run_queue import Place, RunQueue
from ringside.storage.events import Queued
from ringside.storage.journal import Journal
from ringside.storage.store import Store, StoreError, Unfinished, hash_token
from ringside.storage.writer import RunWriter
from ringside.telemetry.destinations import Destinations

log = logging.getLogger(__name__)

CANCEL_WAIT_S = 10
STORE_RETRY_S = 1
RESTART_RETRY_AFTER_S = 5
PAUSED = "paused"
# After these errors, the next run would probably fail too.
HOST_ERRORS = ("engine", "no_image", "no_profile")

CANCELLED = Outcome("cancelled")
INTERRUPTED = failure(
    "internal", "interrupted", "Ringside stopped while this lab was running. Run it again."
)


@dataclass(frozen=True)
class Load:
    queued: int
    running: int
    slots: int
    paused: bool


class Scheduler:
    """Owns the live runs: admits and queues them, starts each in a free slot, and ends them."""

    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        offered: Catalogue,
        store: Store,
        journal: Journal,
        readiness: Readiness,
        slots: list[Slot],
        telemetry: Destinations,
    ) -> None:
        self._settings = settings
        self._catalogue = catalogue
        self._offered = offered
        self._store = store
        self._journal = journal
        self._readiness = readiness
        self._telemetry = telemetry
        self._queue = RunQueue(slots)
        self._admission = Admission(settings, self._queue)
        self._live: dict[str, LiveRun] = {}
        self._closing = False

    def recover(self, *, resume: bool) -> None:
        """Ends the runs that the last backend left running, and may resume those that waited."""
        self._queue.paused = resume and self._store.is_on(PAUSED)
        for left in self._store.unfinished():
            writer = RunWriter(self._journal, left.run)
            if left.run.status == "running":
                writer.ended(INTERRUPTED, self._latest_end(left.run))
            elif not left.callers:
                writer.ended(CANCELLED)
            elif resume:
                self._resume(left, writer)
        self._advance()

    def get(self, run_id: str) -> Run:
        if run := self._journal.read(run_id):
            return run
        raise unknown_run()

    def load(self) -> Load:
        queue = self._queue
        return Load(queue.waiting, queue.running, queue.slots, queue.paused)

    def live_runs(self) -> list[tuple[LiveRun, Place | None]]:
        """The runs that have a slot, then those that wait, in order."""
        places = self._queue.places(time.monotonic())
        line: list[tuple[LiveRun, Place | None]]
        line = [(live, None) for live in self._live.values() if live.task]
        return line + [(self._live[run_id], place) for run_id, place in places.items()]

    def submit(
        self,
        lab_id: str,
        given: Mapping[str, Any],
        *,
        fresh: bool,
        caller: Caller = LOCAL,
        priority: bool = False,
    ) -> AcceptedRun:
        """Queues a run, or joins the caller to an identical live one unless `fresh` is set."""
        # The course's choice of labs and its bounds are for everyone but their author.
        lab = (self._catalogue if caller.role == "instructor" else self._offered).find(lab_id)
        params = check_params(lab, given)
        self.require_open()
        self._readiness.require(lab, params=params)
        token, request = secrets.token_urlsafe(32), request_key(lab, params)
        live = next((each for each in self._live.values() if each.can_be_joined_by(request)), None)
        if live and not fresh:
            self._join(live, token, caller, priority)
        else:
            execution = Execution(RunWriter(self._journal, Run.new(lab, params)), lab)
            live = LiveRun(execution, request, shareable=not fresh, priority=priority)
            self._create(lab, live, token, caller)
        return AcceptedRun(**dict(self.get(live.run.id)), cancel_token=token)

    async def cancel(self, run_id: str, token: str) -> Run:
        """Withdraws one caller. After the last, it waits for the container to go."""
        self.get(run_id)
        if not self._store.withdraw(run_id, token):
            message = "This token does not belong to this run."
            raise Refusal(403, "wrong_token", message, field="cancel_token")
        if live := self._live.get(run_id):
            live.callers.pop(hash_token(token), None)
            if not live.callers:
                return await self.end(run_id)
            self._rank(live)
            self._advance()
        return self.get(run_id)

    async def end(self, run_id: str) -> Run:
        """Cancels a run for everyone."""
        if live := self._live.get(run_id):
            if live.task is None:
                live.execution.writer.ended(CANCELLED)
                self._release(live)
            else:
                live.execution.stop(CANCELLED)
            with suppress(TimeoutError):
                await asyncio.wait_for(live.done.wait(), CANCEL_WAIT_S)
        return self.get(run_id)

    def prioritise(self, run_id: str) -> None:
        """Changes nothing for a run that has left the line."""
        self.get(run_id)
        if (live := self._live.get(run_id)) and live.task is None:
            self._store.prioritise(run_id)
            live.priority = True
            self._rank(live)
            self._advance()

    def pause(self, *, paused: bool) -> None:
        self._store.turn(PAUSED, on=paused)
        self._queue.paused = paused
        self._advance()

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
                if live.run.status == "running":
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

    def _resume(self, left: Unfinished, writer: RunWriter) -> None:
        run = left.run
        try:
            lab = self._catalogue.find(run.lab)
            writer.resumed(params := check_params(lab, run.params))
        except Refusal as refusal:
            message = f"The lab changed while this run waited. {refusal.message}"
            writer.ended(failure("internal", "lab_changed", message))
            return
        execution = Execution(writer, lab)
        live = LiveRun(execution, request_key(lab, params), left.shareable, left.priority)
        # Visitors' addresses are never stored, so each of their runs now takes its own turn.
        for token_hash, student_id in left.callers.items():
            live.admit(token_hash, Caller.student(student_id) if student_id else LOCAL)
        self._live[run.id] = live
        self._queue.add(run.id, execution.estimate_s, next(iter(live.callers.values())).key)
        self._rank(live)

    def _join(self, live: LiveRun, token: str, caller: Caller, priority: bool) -> None:
        self._admission.require_place_on(live, caller)
        if priority:
            self.prioritise(live.run.id)
        another_tab = caller.role == "student" and live.belongs_to(caller)
        shares = not live.run.shared and not another_tab
        live.execution.writer.joined(token, caller.student_id, shares=shares)
        live.admit(hash_token(token), caller)
        if self._rank(live):
            self._advance()

    def _create(self, lab: Manifest, live: LiveRun, token: str, caller: Caller) -> None:
        self._admission.require_new(lab, live, caller, self._live.values())
        run = live.run
        self._queue.add(run.id, live.execution.estimate_s, caller.key, priority=live.priority)
        place = self._queue.places(time.monotonic())[run.id]
        try:
            self._store.create(
                run,
                token,
                Queued(**asdict(place)),
                shareable=live.shareable,
                request=live.request,
                priority=live.priority,
                student_id=caller.student_id,
            )
        except StoreError:
            self._queue.remove(run.id)
            raise
        self._admission.count_new(caller)
        live.admit(hash_token(token), caller)
        live.announced = (place.position, place.paused)
        self._live[run.id] = live
        self._advance()

    def _rank(self, live: LiveRun) -> bool:
        return self._queue.rank(live.run.id, priority=live.priority, shared=live.people > 1)

    def _advance(self) -> None:
        """Fills the free slots, and tells those whose place has changed."""
        if self._closing:
            return
        now_s = time.monotonic()
        while started := self._queue.start_next(now_s):
            run_id, slot = started
            live = self._live[run_id]
            live.task = asyncio.create_task(self._run_and_release(live, slot))
        moved = {}
        for run_id, place in self._queue.places(now_s).items():
            if (place.position, place.paused) != self._live[run_id].announced:
                self._live[run_id].announced = (place.position, place.paused)
                moved[run_id] = Queued(**asdict(place))
        try:
            self._journal.moved(moved)
        except StoreError as error:
            log.error("%s", error)

    async def _run_and_release(self, live: LiveRun, slot: Slot) -> None:
        outcome = await self._perform(live.execution, slot)
        if outcome.error and outcome.error.code in HOST_ERRORS:
            self._readiness.recheck()
        await self._record_end(live.execution.writer, outcome)
        self._release(live)

    async def _perform(self, execution: Execution, slot: Slot) -> Outcome:
        try:
            await wait_until_idle()
            runner = await self._readiness.runner_for(execution.lab, execution.run.params)
            grace_s, forwarder = self._settings.deadline_grace_s, self._telemetry.forwarder()
            return await execution.perform(runner, slot, grace_s, forwarder)
        except HostProblem as problem:
            return failure("unsupported_host", "host", str(problem))
        except StoreError as error:
            return failure("internal", "storage", str(error))
        except Exception:
            log.exception("A run of %s failed inside Ringside", execution.lab.id)
            return BUG

    async def _record_end(self, writer: RunWriter, outcome: Outcome) -> None:
        """Keeps trying while the disk is full. After a shutdown, the next start ends the run."""
        reported = False
        while True:
            try:
                writer.ended(outcome)
                return
            except StoreError as error:
                if not reported:
                    log.error("%s", error)
                    reported = True
            if self._closing:
                return
            await asyncio.sleep(STORE_RETRY_S)

    def _release(self, live: LiveRun) -> None:
        run_id = live.run.id
        del self._live[run_id]
        self._queue.remove(run_id)
        live.done.set()
        self._advance()
