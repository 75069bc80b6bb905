"""Reads runs and follows their events.

Readers take every event from the store, so a slow one holds no memory and delays nobody.
"""

import asyncio
import json
import random
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Protocol

from pydantic import BaseModel

from ringside.errors import unknown_run
from ringside.runs import Link, Run
from ringside.storage.events import Event, EventName, Links, StoredLinks
from ringside.storage.store import Store

# With many readers, each takes its events in batches, so that streaming does not take the CPU time
# that the labs are measuring: the backend then makes about this many writes a second.
WRITES_PER_S = 500
MIN_PAUSE_S = 0.05
MAX_PAUSE_S = 1


class LinkSource(Protocol):
    """Makes a run's links to Grafana, if there is one."""

    grafana_url: str | None

    def links(self, run: Run, ended_at: datetime | None) -> list[Link]: ...


class Journal:
    """Where streams wait for a run's next event. Whoever stores one calls `wake`."""

    def __init__(self, store: Store, link_source: LinkSource) -> None:
        self.store = store
        self.link_source = link_source
        self._wakeups: dict[str, asyncio.Event] = {}
        self._closed = False
        self.streams = 0
        self.on_end: list[Callable[[Run], None]] = []

    def read(self, run_id: str) -> Run | None:
        run = self.store.get(run_id)
        if run and (links := self.link_source.links(run, run.ended_at)):
            return run.model_copy(update={"links": links})
        return run

    def tell(self, name: EventName, data_by_run: Mapping[str, BaseModel]) -> None:
        self.store.append(name, data_by_run)
        for run_id in data_by_run:
            self.wake(run_id)

    def events_after(self, run_id: str, after: int) -> list[Event]:
        return [
            self._with_links(run_id, event) if event.name == "links" else event
            for event in self.store.events_after(run_id, after)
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
                    if after == self.store.last_event_number(run_id):
                        await self._throttle()
                elif self._closed or self.store.status(run_id) is None:
                    return
                elif not await self._wait_for_event(run_id, quiet_s):
                    yield []
        finally:
            self.streams -= 1

    def was_linked(self, run: Run) -> bool:
        return self.store.first_event(run.id, "links") is not None

    def wake(self, run_id: str) -> None:
        if wakeup := self._wakeups.pop(run_id, None):
            wakeup.set()

    def close(self) -> None:
        self._closed = True
        for run_id in list(self._wakeups):
            self.wake(run_id)

    async def _wait_for_event(self, run_id: str, within_s: float | None) -> bool:
        # Nothing is awaited between the caller's read and this wait, so no event can slip by.
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                return await self._wakeups.setdefault(run_id, asyncio.Event()).wait()
        return False

    async def _throttle(self) -> None:
        pause_s = min(self.streams / WRITES_PER_S, MAX_PAUSE_S)
        if pause_s >= MIN_PAUSE_S and not self._closed:
            # Uneven, or all readers would wake together and hold up the API.
            await asyncio.sleep(pause_s * random.uniform(0.5, 1.5))

    def _with_links(self, run_id: str, event: Event) -> Event:
        if (run := self.store.get(run_id)) is None:
            raise unknown_run()  # Another process has just deleted it.
        ended_at = None if StoredLinks.model_validate_json(event.json).live else run.ended_at
        data = Links(links=self.link_source.links(run, ended_at)).model_dump()
        return replace(event, json=json.dumps(data, separators=(",", ":")))
