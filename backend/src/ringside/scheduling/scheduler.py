"""Accepts runs, gives each a slot in turn, and sees that each one ends exactly once."""

import asyncio
import logging
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from ringside.catalogue.exercises import Action, Exercise, manifest_of
from ringside.catalogue.vary import check_request, params_at_each
from ringside.classroom.offer import Offers
from ringside.classroom.quotas import HOUR_S
from ringside.config.course import Quotas
from ringside.config.settings import Settings
from ringside.errors import HostProblem, Refusal, unknown_run
from ringside.logs import background
from ringside.runner.slots import Slot
from ringside.runs import (
    AcceptedRun,
    CancelledBy,
    Outcome,
    Run,
    exercise_key,
    failure,
    now,
    request_key,
)
from ringside.scheduling.admission import Admission
from ringside.scheduling.announcing import announce
from ringside.scheduling.clock import now_s
from ringside.scheduling.ending import store_end, store_end_later
from ringside.scheduling.execution import BUG, Execution
from ringside.scheduling.exercise_execution import ExerciseExecution
from ringside.scheduling.idle import wait_until_idle
from ringside.scheduling.live_run import LiveRun
from ringside.scheduling.readiness import Readiness
from ringside.scheduling.recovery import INTERRUPTED, recover
from ringside.scheduling.run_queue import Place, RunQueue
from ringside.storage.callers import LOCAL, Caller, Person
from ringside.storage.events import Queued
from ringside.storage.faults import DatabaseError, StoreError
from ringside.storage.history import spent_since
from ringside.storage.journal import Journal
from ringside.storage.store import hash_token
from ringside.storage.writer import RunWriter
from ringside.telemetry.destinations import Destinations

log = logging.getLogger(__name__)

CANCEL_WAIT_S = 10
RESTART_RETRY_AFTER_S = 5
LOOK_FOR_REMOVALS_S = 1
PAUSED = "paused"
# After these errors, the next run would probably fail too.
HOST_ERRORS = ("engine", "no_image", "no_profile")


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
        offers: Offers,
        journal: Journal,
        readiness: Readiness,
        slots: list[Slot],
        telemetry: Destinations,
    ) -> None:
        self._settings = settings
        self._grace_s = settings.deadline_grace_s
        self._offers = offers
        self._store = journal.store
        self._journal = journal
        self._readiness = readiness
        self._telemetry = telemetry
        self._queue = RunQueue(slots)
        self._admission = Admission(settings, self._queue)
        self._live: dict[str, LiveRun] = {}
        self._closing = False
        self._chores = {background(self._notice_removals(), "looking for removed students")}
        readiness.on_outage = self._advance

    def recover(self, *, resume: bool) -> None:
        """Ends the runs that the last backend left running, and may resume those that waited."""
        self._queue.paused = resume and self._store.is_on(PAUSED)
        for live in recover(self._journal, self._offers.whole, self._settings):
            if resume:
                self._live[live.run.id] = live
                self._enqueue(live)
        self._admission.recall(spent_since(self._store, now() - timedelta(seconds=HOUR_S)))
        self._advance()

    def adopt(self, offers: Offers, quotas: Quotas) -> None:
        """For the requests to come. Runs that have been accepted go on as they are."""
        self._offers = offers
        self._admission.quotas.limits = quotas

    def get(self, run_id: str) -> Run:
        if run := self._journal.read(run_id):
            return run
        raise unknown_run()

    def place_of(self, run_id: str) -> Place | None:
        return self._queue.places(now_s()).get(run_id)

    def load(self) -> Load:
        queue = self._queue
        return Load(queue.waiting, queue.running, queue.slots, queue.paused)

    def live_runs(self) -> list[tuple[LiveRun, Place | None]]:
        """The runs that have a slot, then those that wait, in order."""
        line: list[tuple[LiveRun, Place | None]]
        line = [(live, None) for live in self._live.values() if live.task]
        places = self._queue.places(now_s())
        return line + [(self._live[run_id], place) for run_id, place in places.items()]

    def submit(
        self,
        lab_id: str,
        given: Mapping[str, Any],
        *,
        fresh: bool,
        caller: Caller = LOCAL,
        priority: bool = False,
        vary: tuple[str, Sequence[object]] | None = None,
    ) -> AcceptedRun:
        """Queues a run, or joins the caller to an identical live one unless `fresh` is set."""
        lab = self._offers.to(caller).find(lab_id)
        params, variation = check_request(lab, given, vary)
        self.require_open()
        self._store.require_usable()
        for each in params_at_each(params, variation):
            self._readiness.require(lab, params=each)
        token, request = secrets.token_urlsafe(32), request_key(lab, params, variation)
        live = next((each for each in self._live.values() if each.can_be_joined_by(request)), None)
        if live and not fresh:
            self._join(live, token, caller, priority)
        else:
            execution = Execution(RunWriter(self._journal, Run.new(lab, params, variation)), lab)
            live = LiveRun(execution, request, caller, shareable=not fresh, priority=priority)
            self._create(live, token)
        return AcceptedRun(**dict(self.get(live.run.id)), cancel_token=token)

    def submit_code(
        self, exercise: Exercise, action: Action, source: str, caller: Caller
    ) -> AcceptedRun:
        """Queues a run of a reader's code, which nobody can join. The caller must be trusted."""
        lab = manifest_of(exercise, action, self._offers.whole)
        self.require_open()
        self._store.require_usable()
        self._readiness.require(lab)
        run = Run.new(lab, {"exercise": exercise.id, "action": action})
        execution = ExerciseExecution(
            RunWriter(self._journal, run), lab, exercise, source, caller.role == "student"
        )
        token = secrets.token_urlsafe(32)
        self._create(
            LiveRun(execution, exercise_key(exercise.id), caller, shareable=False, priority=False),
            token,
        )
        return AcceptedRun(**dict(self.get(run.id)), cancel_token=token)

    async def cancel(self, run_id: str, token: str) -> bool:
        """Withdraws all the requests of the token's holder. True if the run is ending or over."""
        self.get(run_id)
        if (caller := self._store.caller_with(run_id, token)) is None:
            message = "This token does not belong to this run."
            raise Refusal(403, "wrong_token", message, field="cancel_token")
        self._store.withdraw(run_id, Person(caller.student_id, caller.reader), token)
        return await self._after_withdrawal(run_id)

    async def withdraw(self, run_id: str, person: Person) -> bool | None:
        """As `cancel`, with no token. None if this person never asked for the run."""
        self.get(run_id)
        if not self._store.withdraw(run_id, person):
            return None
        return await self._after_withdrawal(run_id)

    async def end(self, run_id: str) -> None:
        """The instructor's cancel, for everyone."""
        if live := self._live.get(run_id):
            self._stop(live, "instructor")
            await _wait_for_end(live)

    def drop_removed(self) -> None:
        """Withdraws students who have been deleted, which ends the runs that were theirs alone."""
        for live in list(self._live.values()):
            self._drop_withdrawn(live, "removal")

    def prioritise(self, run_id: str) -> None:
        """Changes nothing for a run that has left the line, and nor does `move`."""
        if live := self._waiting(run_id):
            self._store.rank(run_id, priority=True, moved=live.moved)
            live.priority = True
            self._rerank(live)

    def move(self, run_id: str, *, to_front: bool) -> None:
        """Puts a run ahead of all but those with priority, or back where its turn would have it."""
        if live := self._waiting(run_id):
            moved = 1 + max(each.moved for each in self._live.values()) if to_front else 0
            self._store.rank(run_id, priority=live.priority, moved=moved)
            live.moved = moved
            self._rerank(live)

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
                if live.run.status == "running" or live.execution.stopping:
                    live.execution.stop(INTERRUPTED)
                else:
                    live.task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for chore in self._chores:
            chore.cancel()

    def _waiting(self, run_id: str) -> LiveRun | None:
        self.get(run_id)
        live = self._live.get(run_id)
        return live if live and live.task is None else None

    def _join(self, live: LiveRun, token: str, caller: Caller, priority: bool) -> None:
        self._admission.require_place_on(live, caller)
        if priority:
            self.prioritise(live.run.id)
        live.execution.writer.joined(token, caller, another_person=not live.is_only_for(caller))
        live.admit(hash_token(token), caller)
        self._rerank(live)

    def _create(self, live: LiveRun, token: str) -> None:
        self._admission.require_new(live, self._live.values())
        run = live.run
        self._enqueue(live)
        try:
            place = self._queue.places(now_s())[run.id]
            self._store.create(
                run,
                token,
                Queued(**asdict(place)),
                live.cause,
                shareable=live.shareable,
                request=live.request,
                priority=live.priority,
                source=live.execution.source,
            )
        except BaseException:
            self._queue.remove(run.id)
            raise
        live.admit(hash_token(token), live.cause)
        live.announced = (place.position, place.paused)
        self._live[run.id] = live
        self._advance()

    def _enqueue(self, live: LiveRun) -> None:
        self._queue.add(live.run.id, live.execution.estimate_s, live.cause.account, live.rank)

    def _rerank(self, live: LiveRun) -> None:
        if self._queue.rank(live.run.id, live.rank):
            self._advance()

    async def _after_withdrawal(self, run_id: str) -> bool:
        if (live := self._live.get(run_id)) is None:
            return True
        self._drop_withdrawn(live, "reader")
        if live.execution.stopping:
            await _wait_for_end(live)
        return live.execution.stopping

    def _drop_withdrawn(self, live: LiveRun, by: CancelledBy) -> None:
        """The store says who still waits, since `ringside forget` changes that too."""
        waiting = self._store.tokens_waiting_for(live.run.id)
        live.callers = {key: caller for key, caller in live.callers.items() if key in waiting}
        if not live.callers:
            self._stop(live, by)
            return
        self._rerank(live)
        if live.people == 1:
            live.execution.writer.left_alone()

    def _stop(self, live: LiveRun, by: CancelledBy) -> None:
        outcome = Outcome("cancelled", cancelled_by=by)
        live.execution.stop(outcome)
        if live.task is None:
            self._finish(live, outcome)

    async def _notice_removals(self) -> None:
        while True:
            await asyncio.sleep(LOOK_FOR_REMOVALS_S)
            try:
                if self._live and self._store.was_changed_elsewhere():
                    self.drop_removed()
            except (StoreError, DatabaseError) as error:
                log.error("%s", self._store.explain(error))

    def _advance(self) -> None:
        """Fills the free slots, and tells those whose place has changed."""
        if self._closing:
            return
        while started := self._queue.start_next(now_s()):
            live, slot = self._live[started[0]], started[1]
            live.task = background(self._occupy(live, slot), f"running {live.run.lab}")
        announce(self._journal, self._live, self._queue.places(now_s()), self._readiness.outage)

    async def _occupy(self, live: LiveRun, slot: Slot) -> None:
        execution, outcome = live.execution, BUG
        try:
            await wait_until_idle()
            forwarder = self._telemetry.forwarder
            outcome = await execution.perform(self._readiness, slot, self._grace_s, forwarder)
        except HostProblem as problem:
            outcome = failure("unsupported_host", "host", str(problem))
        except (StoreError, DatabaseError) as error:
            outcome = failure("internal", "storage", str(self._store.explain(error)))
        except Exception:
            log.exception("A run of %s failed inside Ringside", execution.lab.id)
        if outcome.error and outcome.error.code in HOST_ERRORS:
            self._readiness.recheck()
        self._finish(live, outcome)

    def _finish(self, live: LiveRun, outcome: Outcome) -> None:
        """Frees the run's slot or place, whether or not its end can be stored just now."""
        run_id, writer = live.run.id, live.execution.writer
        is_our_fault = outcome.error is not None and outcome.error.kind == "internal"
        used_s = None if is_our_fault else live.execution.used_s
        try:
            if not store_end(writer, outcome):
                chore = background(store_end_later(writer, outcome), "storing a run's end")
                self._chores.add(chore)
                chore.add_done_callback(self._chores.discard)
        finally:
            del self._live[run_id]
            self._queue.remove(run_id, used_s or 0)
            self._admission.count(live, used_s)
            live.done.set()
            self._advance()


async def _wait_for_end(live: LiveRun) -> None:
    """So that an answer normally comes once the container has gone."""
    with suppress(TimeoutError):
        await asyncio.wait_for(live.done.wait(), CANCEL_WAIT_S)
