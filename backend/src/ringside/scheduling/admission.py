"""Whether a request may join a run or start one. Each refusal says when to try again."""

import time
from collections.abc import Iterable

from ringside.catalogue.manifest import Manifest
from ringside.classroom.callers import Caller
from ringside.classroom.quotas import MAX_REQUESTS, QuotaTracker, not_now
from ringside.config.settings import Settings
from ringside.runs import request_key
from ringside.scheduling.live_run import LiveRun
from ringside.scheduling.run_queue import RunQueue

MAX_REQUESTS_PER_RUN = 5000


class Admission:
    """Applies the queue's limit and the quotas to each request."""

    def __init__(self, settings: Settings, queue: RunQueue) -> None:
        self._max_queued = settings.max_queued
        self._queue = queue
        self._quotas = QuotaTracker(settings.course.quotas)

    def require_place_on(self, live: LiveRun, caller: Caller) -> None:
        if caller.role == "instructor":
            return
        if live.requests.total() >= MAX_REQUESTS_PER_RUN:
            reason = f"{MAX_REQUESTS_PER_RUN} callers already share this run."
        elif live.requests[caller] >= MAX_REQUESTS.get(caller.role, MAX_REQUESTS_PER_RUN):
            reason = "You have asked for this run too many times."
        else:
            return
        raise not_now("run_full", reason, self._queue.ends_in_s(live.run.id, time.monotonic()))

    def require_new(
        self, lab: Manifest, new: LiveRun, caller: Caller, others: Iterable[LiveRun]
    ) -> None:
        now_s = time.monotonic()
        if caller.key:
            own = (live.run.id for live in others if live.belongs_to(caller))
            self._quotas.require(caller, [self._queue.ends_in_s(r, now_s) for r in own], now_s)
        # A queue full of private runs must not keep out a preset that the class will share.
        reserved = new.priority or (caller.role == "student" and _is_shareable_preset(lab, new))
        if self._queue.waiting >= self._max_queued and not reserved:
            places = list(self._queue.places(now_s).values())
            raise not_now("queue_full", "The queue is full.", places[-self._max_queued].estimate_s)

    def count_new(self, caller: Caller) -> None:
        self._quotas.spend(caller, time.monotonic())


def _is_shareable_preset(lab: Manifest, live: LiveRun) -> bool:
    presets = (request_key(lab, lab.with_defaults(preset.params)) for preset in lab.presets)
    return live.shareable and live.request in presets
