"""Writes a run's events to the store, then wakes its readers.

Readers take every event from the store, so a slow one holds no memory and delays nobody.
"""

import asyncio
import json
import random
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from ringside.runs import Event, EventName, JsonObject, Outcome, Run, RunWarning, now
from ringside.storage.store import Store
from ringside.telemetry.destinations import Destinations

# Links are made when they are read, to follow the settings of the day. An event stores only which.
LIVE_LINKS = {"live": True}
FINAL_LINKS = {"live": False}

# With many readers, each takes its events in batches, so that streaming does not take the CPU time
# that the labs are measuring: the backend then makes about this many writes a second.
WRITES_PER_S = 500
MIN_PAUSE_S = 0.05
MAX_PAUSE_S = 1


class Journal:
    def __init__(self, store: Store, telemetry: Destinations) -> None:
        self._store = store
        self._telemetry = telemetry
        self._news: dict[str, asyncio.Event] = {}
        self._closed = False
        self.streams = 0
        self.on_end: list[Callable[[Run, Outcome], None]] = []

    def read(self, run_id: str) -> Run | None:
        run = self._store.get(run_id)
        # A run from a time with neither a collector nor a Grafana would open an empty dashboard.
        if run and (run.exported or self._was_linked(run)):
            run.links = self._telemetry.links(run, run.ended_at)
        return run

    def moved(self, places: Mapping[str, JsonObject]) -> None:
        self._store.append("queued", places)
        for run_id in places:
            self._wake(run_id)

    def joined(self, run: Run, token: str, student_id: int | None, *, shares: bool) -> None:
        self._store.join(run, token, student_id, shares=shares)
        if shares:
            self._wake(run.id)

    def started(self, run: Run, estimate_s: float) -> None:
        self._store.keep_room_for_end()
        run.status, run.started_at = "running", now()
        events: dict[EventName, JsonObject] = {"started": {"estimate_s": round(estimate_s, 1)}}
        if self._telemetry.grafana_url:
            events["links"] = LIVE_LINKS
        self._store.save_with_events(run, events)
        self._wake(run.id)

    def waiting(self, run: Run, message: str) -> None:
        self._store.append("waiting", {run.id: {"message": message}})
        self._wake(run.id)

    def described(self, run: Run, facts: JsonObject) -> None:
        run.environment |= facts
        self._store.save(run)

    def sampled(self, run: Run, sample: JsonObject) -> None:
        self._store.append("sample", {run.id: sample})
        self._wake(run.id)

    def warned(self, run: Run, warning: RunWarning) -> None:
        run.warnings.append(warning)
        self._store.save_with_events(run, {"warning": warning.model_dump()})
        self._wake(run.id)

    def ended(self, run: Run, outcome: Outcome, at: datetime | None = None) -> None:
        # A live link is always replaced, even by a later backend that has no Grafana.
        linked = self._was_linked(run) or (run.exported and self._telemetry.grafana_url)
        self._store.end(run, outcome, at=at, links=FINAL_LINKS if linked else None)
        self._wake(run.id)
        for listener in self.on_end:
            listener(run, outcome)

    def events_after(self, run_id: str, after: int) -> list[Event]:
        return [
            self._with_links(run_id, event) if event.name == "links" else event
            for event in self._store.events_after(run_id, after)
        ]

    async def follow(self, run_id: str, after: int = 0) -> AsyncIterator[Event]:
        async for events in self.batches(run_id, after):
            for event in events:
                yield event

    async def batches(
        self, run_id: str, after: int, quiet_s: float | None = None
    ) -> AsyncGenerator[list[Event]]:
        """Yields the events after number `after`, up to `end` or until the journal closes.

        An empty batch means that `quiet_s` has passed with no event.
        """
        self.streams += 1
        try:
            while True:
                if events := self.events_after(run_id, after):
                    yield events
                    if events[-1].name == "end":
                        return
                    after = events[-1].number
                    if after == self._store.last_event_number(run_id):
                        await self._throttle()
                elif self._closed or self._store.status(run_id) is None:
                    return
                elif not await self._wait_for_event(run_id, quiet_s):
                    yield []
        finally:
            self.streams -= 1

    def close(self) -> None:
        self._closed = True
        for run_id in list(self._news):
            self._wake(run_id)

    async def _wait_for_event(self, run_id: str, within_s: float | None) -> bool:
        # Nothing is awaited between the caller's read and this wait, so no event can slip by.
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                return await self._news.setdefault(run_id, asyncio.Event()).wait()
        return False

    async def _throttle(self) -> None:
        pause_s = min(self.streams / WRITES_PER_S, MAX_PAUSE_S)
        if pause_s >= MIN_PAUSE_S and not self._closed:
            # Uneven, or all readers would wake together and hold up the API.
            await asyncio.sleep(pause_s * random.uniform(0.5, 1.5))

    def _was_linked(self, run: Run) -> bool:
        return self._store.first_event(run.id, "links") is not None

    def _with_links(self, run_id: str, event: Event) -> Event:
        run = self._store.get(run_id)
        assert run
        ended_at = None if json.loads(event.json) == LIVE_LINKS else run.ended_at
        links = self._telemetry.links(run, ended_at)
        data = {"links": [link.model_dump() for link in links]}
        return replace(event, json=json.dumps(data, separators=(",", ":")))

    def _wake(self, run_id: str) -> None:
        if news := self._news.pop(run_id, None):
            news.set()
