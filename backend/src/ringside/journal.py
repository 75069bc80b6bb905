"""Writes a run's events to the store, then wakes its readers.

Readers take every event from the store, so a slow one holds no memory and delays nobody.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping

from ringside.runs import Event, JsonObject, Outcome, Run, RunWarning, now
from ringside.store import Store


class Journal:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._news: dict[str, asyncio.Event] = {}
        self._closed = False

    def moved(self, places: Mapping[str, JsonObject]) -> None:
        self._store.append("queued", places)
        for run_id in places:
            self._wake(run_id)

    def started(self, run: Run, estimate_s: float) -> None:
        run.status, run.started_at = "running", now()
        self._store.save_with_event(run, "started", {"estimate_s": round(estimate_s, 1)})
        self._wake(run.id)

    def described(self, run: Run, facts: JsonObject) -> None:
        run.environment |= facts
        self._store.save(run)

    def sampled(self, run: Run, sample: JsonObject) -> None:
        self._store.append("sample", {run.id: sample})
        self._wake(run.id)

    def warned(self, run: Run, warning: RunWarning) -> None:
        run.warnings.append(warning)
        self._store.save_with_event(run, "warning", warning.model_dump())
        self._wake(run.id)

    def ended(self, run: Run, outcome: Outcome) -> None:
        self._store.end(run, outcome)
        self._wake(run.id)

    async def follow(self, run_id: str, after: int = 0) -> AsyncIterator[Event]:
        """Yields the events after number `after`, up to `end` or until the journal closes."""
        while True:
            events = self._store.events_after(run_id, after)
            for event in events:
                yield event
                if event.name == "end":
                    return
                after = event.number
            if not events:
                if self._closed:
                    return
                # Nothing is awaited between the read and this wait, so no event can slip by.
                await self._news.setdefault(run_id, asyncio.Event()).wait()

    def close(self) -> None:
        self._closed = True
        for run_id in list(self._news):
            self._wake(run_id)

    def _wake(self, run_id: str) -> None:
        if news := self._news.pop(run_id, None):
            news.set()
