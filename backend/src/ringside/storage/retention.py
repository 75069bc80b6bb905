"""Deletes what is too old, and the oldest runs once the database is full."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ringside.catalogue.manifest import MIB
from ringside.config.course import Retention
from ringside.runs import now
from ringside.storage.store import Store, StoreError

log = logging.getLogger(__name__)

SWEEP_EVERY_S = 3600
# Whoever watched a run has to be able to read its result, however full the database is.
KEEP_AT_LEAST = timedelta(hours=2)


def delete_oldest_run(store: Store, made_before: datetime) -> bool:
    """False if the oldest run that has ended is not that old."""
    row = store.db.execute(
        "SELECT id, document ->> 'created_at' FROM runs"
        " WHERE status NOT IN ('queued', 'running') ORDER BY number LIMIT 1"
    ).fetchone()
    if row is None or datetime.fromisoformat(row[1]) >= made_before:
        return False
    with store.transaction():
        store.db.execute("DELETE FROM runs WHERE id = ?", (row[0],))
    return True


def delete_idle_students(store: Store, before: datetime) -> int:
    """Deletes older predictions, then the students who joined earlier and have nothing left."""
    stamp = before.astimezone(UTC).isoformat()
    with store.transaction():
        store.db.execute("DELETE FROM predictions WHERE made_at < ?", (stamp,))
        return store.db.execute(
            "DELETE FROM students WHERE joined_at < ?"
            " AND NOT EXISTS (SELECT 1 FROM callers WHERE student_id = students.id)"
            " AND NOT EXISTS (SELECT 1 FROM predictions WHERE student_id = students.id)",
            (stamp,),
        ).rowcount


class Sweeper:
    """Sweeps at start, after each run and each hour, one short transaction at a time."""

    def __init__(self, store: Store, retention: Retention) -> None:
        self._store = store
        self._retention = retention
        self._due = asyncio.Event()
        self._task = asyncio.create_task(self._keep_sweeping())

    def request_sweep(self) -> None:
        self._due.set()

    def close(self) -> None:
        self._task.cancel()

    async def _keep_sweeping(self) -> None:
        while True:
            self._due.clear()
            try:
                await self._sweep()
            except StoreError as error:
                log.error("Could not delete old runs. %s", error)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), SWEEP_EVERY_S)

    async def _sweep(self) -> None:
        if days := self._retention.days:
            before, runs = now() - timedelta(days=days), 0
            while delete_oldest_run(self._store, before):
                runs += 1
                await asyncio.sleep(0)
            students = delete_idle_students(self._store, before)
            if runs or students:
                self._store.truncate_wal()
                log.info("Deleted %d run(s) and %d student(s) after %d days.", runs, students, days)
        limit_mib, runs = self._retention.max_database_mib, 0
        while self._store.size_bytes() > limit_mib * MIB and delete_oldest_run(
            self._store, now() - KEEP_AT_LEAST
        ):
            runs += 1
            await asyncio.sleep(0)
        if runs:
            log.warning("Deleted the oldest %d run(s), to stay within %d MiB.", runs, limit_mib)
