"""Whether a request may join a run or start one. Each refusal says when to try again."""

from collections.abc import Collection, Iterable

from ringside.catalogue.manifest import Manifest
from ringside.classroom.quotas import MAX_REQUESTS, QuotaTracker, Use, not_now
from ringside.config.settings import Settings
from ringside.runs import now, request_key
from ringside.scheduling.clock import now_s
from ringside.scheduling.live_run import LiveRun
from ringside.scheduling.run_queue import RunQueue
from ringside.storage.callers import Caller
from ringside.storage.history import SpentRun

MAX_REQUESTS_PER_RUN = 5000


class Admission:
    """Applies the queue's limit and the quotas to each request."""

    def __init__(self, settings: Settings, queue: RunQueue) -> None:
        self._max_queued = settings.max_queued
        self._queue = queue
        self.quotas = QuotaTracker(settings.course.quotas)

    def require_place_on(self, live: LiveRun, caller: Caller) -> None:
        if caller.role == "instructor":
            return
        if live.requests.total() >= MAX_REQUESTS_PER_RUN:
            reason = f"{MAX_REQUESTS_PER_RUN} callers already share this run."
        elif live.requests[caller.account] >= MAX_REQUESTS.get(caller.role, MAX_REQUESTS_PER_RUN):
            reason = "You have asked for this run too many times."
        else:
            return
        raise not_now("run_full", reason, self._queue.ends_in_s(live.run.id, now_s()))

    def require_new(self, new: LiveRun, others: Collection[LiveRun]) -> None:
        caller = new.cause
        if caller.role in ("student", "visitor"):
            self._require_none_in_the_way(new, others)
            live = (Use(each.cause, each.execution.estimate_s, now_s()) for each in others)
            self.quotas.require(caller, new.execution.estimate_s, live, now_s())
        # A queue full of private runs must not keep out a preset that the class will share.
        is_preset = caller.role == "student" and _is_shareable_preset(new.execution.lab, new)
        if self._queue.waiting >= self._max_queued and not (new.priority or is_preset):
            places = list(self._queue.places(now_s()).values())
            raise not_now("queue_full", "The queue is full.", places[-self._max_queued].estimate_s)

    def count(self, ended: LiveRun, used_s: float | None) -> None:
        self.quotas.spend(Use(ended.cause, used_s, now_s()))

    def recall(self, spent: Iterable[SpentRun]) -> None:
        """Counts the runs from before a restart."""
        for run in spent:
            used_s = (run.ended_at - run.started_at).total_seconds()
            age_s = (now() - run.ended_at).total_seconds()
            self.quotas.spend(Use(run.cause, used_s, now_s() - age_s))

    def _require_none_in_the_way(self, new: LiveRun, others: Iterable[LiveRun]) -> None:
        """A run counts against whoever caused it, however many join it, with one exception.

        Nobody can end a run that others wait for. So one such run is let off, if its cause has
        withdrawn from it or now asks for a run of their own.
        """
        caller = new.cause
        caused = [live for live in others if live.cause.account == caller.account]
        for live in caused:
            accounts = {each.account for each in live.callers.values()}
            if accounts - {caller.account} and not (new.shareable and caller.account in accounts):
                caused.remove(live)
                break
        is_student = caller.role == "student"
        if len(caused) < (1 if is_student else self.quotas.limits.visitor_live_runs):
            return
        # An id grants reading, and others may be at the same address.
        own = [live.run for live in caused if caller.person and live.cause.person == caller.person]
        if is_student:
            reason = f'You have a run of "{own[0].title}" waiting or under way already.'
        else:
            runs = "a run" if len(caused) == 1 else f"{len(caused)} runs"
            reason = f"Your address has {runs} waiting or under way already."
        wait_s = min(self._queue.ends_in_s(live.run.id, now_s()) for live in caused)
        raise not_now("one_at_a_time", reason, wait_s, own[0].id if own else None)


def _is_shareable_preset(lab: Manifest, live: LiveRun) -> bool:
    presets = (request_key(lab, lab.with_defaults(preset.params)) for preset in lab.presets)
    return live.shareable and live.request in presets
