"""Runs, their callers and their events, in SQLite.

Every write is a short transaction on the event loop. In WAL mode with `synchronous=NORMAL` a
commit does not wait for the disk, and still survives the death of the process.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from ringside.runs import JsonObject, Run, Status, now
from ringside.storage.events import Event, EventName, Queued, Shared
from ringside.storage.reserve import DiskReserve
from ringside.storage.schema import connect

EVENTS_PER_READ = 256
# What one slow reader can make the backend hold, give or take an event.
CHARS_PER_READ = 64 * 1024
# A full disk, and how SQLite reports an exceeded disk quota.
NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)

type Events = Mapping[EventName, BaseModel]


class StoreError(Exception):
    """The database cannot be written just now. A full disk is the usual cause."""

    def __init__(self, cause: object, *, no_room: bool = False) -> None:
        super().__init__(
            f"Ringside cannot write its database ({cause}): check the disk of its data folder."
        )
        self.no_room = no_room


@dataclass(frozen=True)
class Unfinished:
    """A run that the last backend left queued or running."""

    run: Run
    shareable: bool
    priority: bool
    # Those who have not withdrawn, the earliest first: the student's id, by the token's hash.
    callers: dict[str, int | None]


class Store:
    """The database's connection, and the queries on runs. `db` is for this package alone."""

    def __init__(self, path: Path, *, timeout_s: float = 1) -> None:
        self.db = connect(path, timeout_s=timeout_s)
        self._reserve = DiskReserve(path.with_name("reserve"))

    def close(self) -> None:
        self.db.close()

    def get(self, run_id: str) -> Run | None:
        row = self.db.execute("SELECT document FROM runs WHERE id = ?", (run_id,)).fetchone()
        return Run.model_validate_json(row[0]) if row else None

    def status(self, run_id: str) -> Status | None:
        row = self.db.execute("SELECT status FROM runs WHERE id = ?", (run_id,)).fetchone()
        return row[0] if row else None

    def latest_result(self, request: str) -> str | None:
        """The id of the last run of this request that succeeded."""
        row = self.db.execute(
            "SELECT id FROM runs WHERE request = ? AND status = 'succeeded'"
            " ORDER BY number DESC LIMIT 1",
            (request,),
        ).fetchone()
        return row[0] if row else None

    def unfinished(self) -> list[Unfinished]:
        """The runs that have not ended, oldest first."""
        rows = self.db.execute(
            "SELECT id, document, shareable, priority FROM runs"
            " WHERE status IN ('queued', 'running') ORDER BY number"
        ).fetchall()
        callers = (
            "SELECT token_hash, student_id FROM callers WHERE run_id = ? AND NOT withdrawn"
            " ORDER BY asked_at"
        )
        return [
            Unfinished(
                Run.model_validate_json(text),
                bool(shareable),
                bool(priority),
                dict(self.db.execute(callers, (run_id,))),
            )
            for run_id, text, shareable, priority in rows
        ]

    def events_after(self, run_id: str, number: int) -> list[Event]:
        """The next few, and at least one if there is any."""
        rows = self.db.execute(
            "SELECT number, name, data FROM events WHERE run_id = ? AND number > ?"
            " ORDER BY number LIMIT ?",
            (run_id, number, EVENTS_PER_READ),
        )
        events, chars = [], 0
        with closing(rows):
            for row in rows:
                events.append(Event(*row))
                chars += len(row[2])
                if chars > CHARS_PER_READ:
                    break
        return events

    def first_event(self, run_id: str, name: EventName) -> JsonObject | None:
        query = "SELECT data FROM events WHERE run_id = ? AND name = ? ORDER BY number LIMIT 1"
        row = self.db.execute(query, (run_id, name)).fetchone()
        return json.loads(row[0]) if row else None

    def last_event_number(self, run_id: str) -> int:
        query = "SELECT coalesce(max(number), 0) FROM events WHERE run_id = ?"
        return int(self.db.execute(query, (run_id,)).fetchone()[0])

    def size_bytes(self) -> int:
        """Of the pages in use. The file keeps freed pages, and fills them before it grows."""
        pages, free, page_bytes = (
            int(self.db.execute(f"PRAGMA {name}").fetchone()[0])
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * page_bytes

    def truncate_wal(self) -> None:
        """Empties the write-ahead log, which still holds what has been deleted."""
        with self.transaction():
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def is_on(self, switch: str) -> bool:
        query = "SELECT 1 FROM switches WHERE name = ?"
        return self.db.execute(query, (switch,)).fetchone() is not None

    def turn(self, switch: str, *, on: bool) -> None:
        with self.transaction():
            self.db.execute("DELETE FROM switches WHERE name = ?", (switch,))
            if on:
                self.db.execute("INSERT INTO switches (name) VALUES (?)", (switch,))

    def create(
        self,
        run: Run,
        token: str,
        queued: Queued,
        *,
        shareable: bool,
        request: str | None = None,
        priority: bool = False,
        student_id: int | None = None,
    ) -> None:
        with self.transaction():
            self.db.execute(
                "INSERT INTO runs (id, status, shareable, document, request, priority)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (run.id, run.status, shareable, run.model_dump_json(), request, priority),
            )
            self._add_caller(run.id, token, student_id)
            self._append(run.id, "queued", queued)

    def join(self, run: Run, token: str, student_id: int | None, *, shares: bool) -> None:
        """Adds a caller. `shares` says that this one has just made the run shared."""
        with self.transaction():
            self._add_caller(run.id, token, student_id)
            if shares:
                self._save(run)
                self._append(run.id, "shared", Shared())

    def prioritise(self, run_id: str) -> None:
        with self.transaction():
            self.db.execute("UPDATE runs SET priority = 1 WHERE id = ?", (run_id,))

    def withdraw(self, run_id: str, token: str) -> bool:
        """False if the token was never given out for this run."""
        with self.transaction():
            cursor = self.db.execute(
                "UPDATE callers SET withdrawn = 1 WHERE run_id = ? AND token_hash = ?",
                (run_id, hash_token(token)),
            )
        return cursor.rowcount == 1

    def save(self, run: Run, events: Events) -> None:
        with self.transaction():
            self._save(run)
            for name, data in events.items():
                self._append(run.id, name, data)

    def append(self, name: EventName, data_by_run: Mapping[str, BaseModel]) -> None:
        with self.transaction():
            for run_id, data in data_by_run.items():
                self._append(run_id, name, data)

    def keep_room_for_end(self) -> None:
        try:
            self._reserve.refill()
        except OSError as error:
            raise StoreError(error.strerror) from error

    def end(self, run: Run, events: Events) -> None:
        """Stores the result and the final events together, on a full disk too."""
        while True:
            try:
                return self.save(run, events)
            except StoreError as error:
                if not (error.no_room and self._reserve.give_up_piece()):
                    raise

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self.db:
                yield
        except sqlite3.OperationalError as error:
            raise StoreError(error, no_room=error.sqlite_errorcode in NO_ROOM) from error

    def _save(self, run: Run) -> None:
        self.db.execute(
            "UPDATE runs SET status = ?, document = ? WHERE id = ?",
            (run.status, run.model_dump_json(), run.id),
        )

    def _add_caller(self, run_id: str, token: str, student_id: int | None) -> None:
        # `ringside forget` may have deleted the student a moment ago.
        self.db.execute(
            "INSERT INTO callers (run_id, token_hash, student_id, asked_at)"
            " VALUES (?, ?, (SELECT id FROM students WHERE id = ?), ?)",
            (run_id, hash_token(token), student_id, now().isoformat()),
        )

    def _append(self, run_id: str, name: EventName, data: BaseModel) -> None:
        text = json.dumps(data.model_dump(), allow_nan=False, separators=(",", ":"))
        self.db.execute(
            "INSERT INTO events (run_id, number, name, data) VALUES (?, ?, ?, ?)",
            (run_id, self.last_event_number(run_id) + 1, name, text),
        )


def hash_token(token: str) -> str:
    # Tokens are random and long, so a fast hash with no salt is enough.
    return hashlib.sha256(token.encode()).hexdigest()
