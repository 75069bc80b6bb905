"""The real scheduler and store, through seeded random walks, on a clock that jumps.

Hypothesis's state machines favour short histories that are much alike, and seldom reach a quota.
"""

import asyncio
import logging
import random
import tempfile
from collections import Counter
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest

from rig import trial
from rig.scripted import KILLED, ScriptedRunner, params_in
from rig.virtual_time import VirtualTimeLoop
from ringside import runs, service
from ringside.catalogue.loading import load_catalogue
from ringside.classroom.quotas import HOUR_S
from ringside.config.course import Course, Quotas
from ringside.config.settings import Settings
from ringside.errors import Refusal
from ringside.installation import Installation
from ringside.runner.slots import Slot
from ringside.scheduling import scheduler
from ringside.storage.callers import INSTRUCTOR, Caller, Person

QUOTAS = Quotas(
    student_runs_per_hour=3,
    student_seconds_per_hour=100,
    visitor_runs_per_hour=6,
    visitor_seconds_per_hour=150,
    public_runs_per_hour=12,
    public_seconds_per_hour=300,
)
ENGINE_WAIT_S = 60
STUDENTS = [Caller.student(n) for n in (1, 2, 3)]
# The first two share an address.
VISITORS = [Caller("visitor", reader=f"key {n}", network=f"net {n or 1}") for n in range(4)]
# A run takes as many seconds as it has samples, and its estimate is one more.
LENGTHS = [2, 3, 10, 45]
WALKS, STEPS = 16, 120


class TimedRunner(ScriptedRunner):
    def __init__(self) -> None:
        super().__init__()
        self.slots: dict[int, str] = {}
        self.used_s: Counter[str] = Counter()

    async def _perform(self, job, output, stop):
        await self.ping()
        assert self.slots.setdefault(job.slot.index, job.run_id) == job.run_id
        began_s = asyncio.get_running_loop().time()
        output.stdout(b'{"type": "environment", "values": {}}\n')
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), int(params_in(job.arguments)["samples"]))
            return KILLED if stop.is_set() else await super()._perform(job, output, stop)
        finally:
            self.used_s[job.run_id] += asyncio.get_running_loop().time() - began_s
            del self.slots[job.slot.index]


@dataclass
class Accepted:
    cause: Caller
    # Visitors' addresses are not stored, so what counts by them starts afresh at each restart.
    life: int
    waiting: set[Caller] = field(default_factory=set)
    # For a newcomer's run, the owners of the runs that have gone before it in turn.
    passed_by: Counter | None = None
    ended_at_s: float | None = None
    counts: bool = False


class Class:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.slots = [Slot(index, (index,)) for index in range(1 + seed % 2)]
        self.loop, self.runner, self.stack = VirtualTimeLoop(), TimedRunner(), ExitStack()
        self.accepted: dict[str, Accepted] = {}
        self.life, self.was_busy, self.errors = 0, set(), []
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        lab = trial.manifest()
        lab["estimates"]["seconds"] = [[1], [1, "samples"]]
        self.catalogue = load_catalogue(trial.write_catalogue(folder / "labs", lab))
        self.settings = Settings(
            data_dir=folder, course=Course(quotas=QUOTAS), engine_wait_s=ENGINE_WAIT_S
        )
        epoch = datetime.now(UTC)
        clock = self.stack.enter_context(mock.patch.object(runs, "datetime", mock.Mock()))
        clock.now = lambda _: epoch + timedelta(seconds=self.loop.time())
        # It watches real CPU time. And once a second is too often for a test that spans hours.
        patches = {"wait_until_idle": mock.AsyncMock(), "LOOK_FOR_REMOVALS_S": 600}
        self.stack.enter_context(mock.patch.multiple(scheduler, **patches))
        handler = logging.Handler(logging.ERROR)
        handler.emit = self.errors.append
        logging.root.addHandler(handler)
        self.stack.callback(logging.root.removeHandler, handler)

    def do(self, work, *arguments, **options):
        async def on_the_loop():
            result = work(*arguments, **options)
            result = await result if asyncio.iscoroutine(result) else result
            await asyncio.sleep(0.001)
            return result

        return self.loop.run_until_complete(on_the_loop())

    async def open(self) -> None:
        self.serving = AsyncExitStack()
        installation = Installation(self.settings.data_dir)
        opening = service.open_service(
            self.settings, self.catalogue, installation, resume=True, examine=self.runner.examine
        )
        with mock.patch.object(service, "slots_for", return_value=self.slots):
            self.service = await self.serving.enter_async_context(opening)
        self.scheduler = self.service.scheduler
        self.service.journal.on_end.append(self.on_end)
        queue = self.scheduler._queue
        start_next = queue.start_next
        queue.start_next = lambda now_s: self.on_start(start_next(now_s))
        await self.service.readiness.settled()

    def on_start(self, started):
        if started:
            rank, run = self.scheduler._live[started[0]].rank, self.accepted[started[0]]
            # Whoever has had a slot is no newcomer, even if that was for a later run of theirs.
            for other in self.live().values():
                if other.cause.account == run.cause.account:
                    other.passed_by = None
            if not (rank.is_chosen or rank.shared):
                owner = run.cause.account if run.life == self.life else None
                for other in self.live().values():
                    if other.passed_by is not None:
                        other.passed_by[owner or started[0]] += 1
        return started

    def on_end(self, run) -> None:
        accepted = self.accepted[run.id]
        assert accepted.ended_at_s is None
        accepted.ended_at_s = self.loop.time()
        is_our_fault = run.error is not None and run.error.kind == "internal"
        accepted.counts = run.id in self.runner.used_s and not is_our_fault
        if run.cancelled_by == "reader":
            assert not accepted.waiting

    def live(self) -> dict[str, Accepted]:
        return {key: run for key, run in self.accepted.items() if run.ended_at_s is None}

    def submit(self, who, length, fresh, priority=False):
        with suppress(Refusal):
            request = {"fresh": fresh, "caller": who, "priority": priority}
            create = self.scheduler._store.create

            def note_and_create(run, *arguments, **options):
                # Until the queue has next been empty, an owner's earlier runs still count.
                self.was_busy = self.was_busy if self.live() else set()
                is_newcomer = who.account not in self.was_busy
                self.was_busy.add(who.account)
                self.accepted[run.id] = Accepted(who, self.life)
                self.accepted[run.id].passed_by = Counter() if is_newcomer else None
                create(run, *arguments, **options)

            with mock.patch.object(self.scheduler._store, "create", note_and_create):
                run = self.scheduler.submit("trial", {"samples": length}, **request)
            self.accepted[run.id].waiting.add(who)

    def ask_or_join(self):
        for who in self.random.choices(STUDENTS + VISITORS, k=self.random.randint(1, 4)):
            for _ in range(self.random.randint(1, 3)):
                self.do(self.submit, who, self.random.choice(LENGTHS), self.random.random() < 0.5)

    def demo(self):
        self.do(self.submit, INSTRUCTOR, self.random.choice(LENGTHS), fresh=False, priority=True)

    def some_live(self) -> list[str]:
        """One run, if there is any."""
        return self.random.sample(list(self.live()), min(1, len(self.live())))

    def withdraw(self):
        for run_id in self.some_live():
            waiting = self.accepted[run_id].waiting
            if people := sorted(waiting - {INSTRUCTOR}, key=repr):
                waiting.remove(who := self.random.choice(people))
                person = Person(who.student_id, who.reader)
                ending = self.do(self.scheduler.withdraw, run_id, person)
                assert ending == (not waiting) == self.scheduler.get(run_id).ended

    def instruct(self):
        act = self.random.choice(["end", "prioritise", "front", "back"])
        for run_id in self.some_live():
            if act in ("front", "back"):
                self.do(self.scheduler.move, run_id, to_front=act == "front")
            else:
                self.do(getattr(self.scheduler, act), run_id)

    def pause(self):
        self.do(self.scheduler.pause, paused=self.random.random() < 0.3)

    def outage(self):
        seconds = self.random.choice([1, 3, 20, 2 * ENGINE_WAIT_S])
        waiting = [key for key in self.live() if self.scheduler.get(key).status == "queued"]
        was_well = self.service.readiness.host and not self.service.readiness.outage
        self.runner.fault = "down"
        self.do(asyncio.sleep, seconds)
        self.runner.fault = None
        if was_well and seconds < ENGINE_WAIT_S:
            assert "failed" not in {self.scheduler.get(key).status for key in waiting}

    def wait(self):
        self.do(asyncio.sleep, self.random.choice([1, 1, 5, 5, 30, 30, 200, HOUR_S / 2]))
        self.do(self.service.readiness.refresh)

    def restart(self):
        self.do(self.serving.aclose)
        self.life += 1
        for run in self.live().values():
            run.passed_by = None
        self.do(self.open)

    def no_slot_leaks_and_none_idles(self):
        load, line = self.scheduler.load(), self.scheduler.live_runs()
        assert {live.run.id for live, _ in line} == self.live().keys()
        assert load.slots == len(self.slots)
        assert load.running == sum(not live.task.done() for live, place in line if not place)
        assert load.running == load.slots or all(place.paused for _, place in line if place)
        assert self.errors == []

    def no_quota_is_passed(self):
        runs_of, seconds_of = Counter(), Counter()
        for key, run in self.accepted.items():
            if run.counts and run.ended_at_s > self.loop.time() - HOUR_S + 1:
                is_known = run.cause.role == "student" or run.life == self.life
                for account in (run.cause.role, run.cause.account if is_known else None):
                    runs_of[account] += 1
                    seconds_of[account] += self.runner.used_s[key]
        limits = {who.account: QUOTAS.student for who in STUDENTS} | {"visitor": QUOTAS.public}
        for account, limit in (limits | {x.account: QUOTAS.visitor for x in VISITORS}).items():
            assert runs_of[account] <= limit.runs
            assert seconds_of[account] <= limit.seconds

    def nobody_holds_more_than_one_run_over_their_limit(self):
        live = [run.cause for run in self.live().values() if run.life == self.life]
        for who in STUDENTS + VISITORS:
            limit = 1 if who.role == "student" else QUOTAS.visitor_live_runs
            assert sum(cause.account == who.account for cause in live) <= limit + 1

    def a_newcomer_waits_for_one_run_of_each_other_reader(self):
        for run in self.live().values():
            assert max((run.passed_by or {}).values(), default=0) <= 1

    def each_run_ends_once(self):
        self.do(self.scheduler.pause, paused=False)
        self.do(asyncio.sleep, HOUR_S)
        assert (self.live(), self.scheduler.load().running, self.runner.running) == ({}, 0, set())
        for run_id in self.accepted:
            names = [event.name for event in self.service.journal.events_after(run_id, 0)]
            assert (names.count("end"), names[-1]) == (1, "end")
            assert names.count("started") <= 1


@pytest.mark.parametrize("seed", range(WALKS))
def test_every_promise_holds_after_every_step(seed):
    it = Class(seed)
    weights = {it.ask_or_join: 8, it.wait: 8, it.withdraw: 3, it.instruct: 2, it.pause: 2}
    weights |= {it.demo: 1, it.outage: 1, it.restart: 1}
    with closing(it.loop), it.stack:
        it.do(it.open)
        it.stack.callback(lambda: it.do(it.serving.aclose))
        for _ in STUDENTS:
            it.service.roster.join("Student")
        for step in it.random.choices(list(weights), list(weights.values()), k=STEPS):
            print(f"{it.loop.time():.0f} s: {step.__name__}")
            step()
            it.do(it.no_slot_leaks_and_none_idles)
            it.no_quota_is_passed()
            it.nobody_holds_more_than_one_run_over_their_limit()
            it.a_newcomer_waits_for_one_run_of_each_other_reader()
        it.each_run_ends_once()
