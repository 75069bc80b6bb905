"""Deletes what is too old, and the oldest runs once the database is full."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from ringside.catalogue.manifest import MIB
from ringside.config.course import Retention
from ringside.logs import background
from ringside.runs import now
from ringside.storage.copies import in_each_copy
from ringside.storage.faults import DatabaseError, StoreError
from ringside.storage.store import Store

log = logging.getLogger(__name__)

SWEEP_EVERY_S = 3600
ERASE_TRIES, ERASE_RETRY_S = 12, 0.25
# Whoever watched a run has to be able to read its result, however full the database is.
KEEP_AT_LEAST = timedelta(hours=2)
COURSEWORK_TIMES = {
    "drafts": "saved_at",
    "hand_ins": "handed_at",
    "marks": "marked_at",
    "assistants": "added_at",
}


def delete_oldest_run(store: Store, made_before: datetime) -> bool:
    """False if the oldest that has ended, and that no hand-in cites, is not that old."""
    row = store.db.execute(
        "SELECT id, document ->> 'created_at' FROM runs"
        " WHERE id NOT IN (SELECT run_id FROM citations) AND status NOT IN ('queued', 'running')"
        " ORDER BY number LIMIT 1"
    ).fetchone()
    if row is None or datetime.fromisoformat(row[1]) >= made_before:
        return False
    with store.transaction():
        # `forget` is another process, so a hand-in may have come since.
        query = "DELETE FROM runs WHERE id = ? AND id NOT IN (SELECT run_id FROM citations)"
        store.db.execute(query, (row[0],))
    return True


def delete_coursework(store: Store, before: datetime) -> None:
    """Only on the instructor's word. Retention leaves work, marks and assistants alone."""
    stamp = before.astimezone(UTC).isoformat()
    with store.transaction():
        for table, column in COURSEWORK_TIMES.items():
            store.db.execute(f"DELETE FROM {table} WHERE {column} < ?", (stamp,))


def delete_idle_students(store: Store, before: datetime, *, listed_too: bool = False) -> int:
    """Deletes older predictions, then the students who joined earlier and have nothing left."""
    stamp = before.astimezone(UTC).isoformat()
    has_nothing = " AND ".join(
        f"NOT EXISTS (SELECT 1 FROM {table} WHERE student_id = students.id)"
        for table in ("callers", "predictions", "drafts", "hand_ins", "marks")
    )
    with store.transaction():
        store.db.execute("DELETE FROM predictions WHERE made_at < ?", (stamp,))
        store.db.execute("DELETE FROM answers_seen WHERE seen_at < ?", (stamp,))
        return store.db.execute(
            f"DELETE FROM students WHERE joined_at < ? AND (? OR cells IS NULL) AND {has_nothing}",
            (stamp, listed_too),
        ).rowcount


def _prune(before: datetime, store: Store) -> None:
    while delete_oldest_run(store, before):
        pass
    delete_idle_students(store, before)


class Sweeper:
    """Sweeps at start, after each run and each hour, one short transaction at a time.

    Each sweep ends by erasing what anyone has deleted, which may have to wait for a backup.
    """

    def __init__(self, store: Store, retention: Retention) -> None:
        self._store = store
        self._retention = retention
        self._due = asyncio.Event()
        # The last backend may have been killed between a deletion and its erasure.
        self._must_erase = True
        self._copies_due_s = 0.0
        self._task = background(self._keep_sweeping(), "deleting old runs")

    def request_sweep(self) -> None:
        self._due.set()

    async def erase(self) -> bool:
        """After a deletion. False if the erasure has to be left for later."""
        self._must_erase = True
        self.request_sweep()
        for _ in range(ERASE_TRIES):
            if self._store.erase_deleted():
                return True
            await asyncio.sleep(ERASE_RETRY_S)
        return False

    def close(self) -> None:
        self._task.cancel()

    async def _keep_sweeping(self) -> None:
        while True:
            self._due.clear()
            pause_s: float = SWEEP_EVERY_S
            try:
                await self._sweep()
                if self._must_erase and not self._store.erase_deleted():
                    pause_s = ERASE_RETRY_S
                else:
                    self._must_erase = False
            except (StoreError, DatabaseError) as error:
                log.error("Could not delete old runs. %s", self._store.explain(error))
            except Exception:
                log.exception("Could not delete old runs")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), pause_s)

    async def _sweep(self) -> None:
        if days := self._retention.days:
            before, runs = now() - timedelta(days=days), 0
            while delete_oldest_run(self._store, before):
                runs, self._must_erase = runs + 1, True
                await asyncio.sleep(0)
            students = delete_idle_students(self._store, before)
            if runs or students:
                self._must_erase = True
                log.info("Deleted %d run(s) and %d student(s) after %d days.", runs, students, days)
            if time.monotonic() >= self._copies_due_s:
                self._copies_due_s = time.monotonic() + SWEEP_EVERY_S
                await asyncio.to_thread(in_each_copy, self._store.path, partial(_prune, before))
        limit_mib, runs = self._retention.max_database_mib, 0
        while self._store.size_bytes() > limit_mib * MIB and delete_oldest_run(
            self._store, now() - KEEP_AT_LEAST
        ):
            runs, self._must_erase = runs + 1, True
            await asyncio.sleep(0)
        if runs:
            log.warning("Deleted the oldest %d run(s), to stay within %d MiB.", runs, limit_mib)
