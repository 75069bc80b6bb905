"""Runs, their callers and their events, in SQLite.

Every write is a short transaction on the event loop. In WAL mode with `synchronous=NORMAL` a
commit does not wait for the disk, and still survives the death of the process.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from ringside.runs import JsonObject, Run, Status, now
from ringside.storage.callers import LOCAL, Caller, Person
from ringside.storage.events import Event, EventName, Queued
from ringside.storage.faults import (
    DAMAGED,
    VANISHED,
    DatabaseError,
    StoreError,
    cannot_write,
    is_damaged,
    translated,
)
from ringside.storage.reserve import DiskReserve
from ringside.storage.schema import connect

EVENTS_PER_READ = 256
# What one slow reader can make the backend hold, give or take an event.
CHARS_PER_READ = 64 * 1024
# Checking takes about a second at this size. `ringside doctor` checks a database of any size.
CHECKED_AT_OPEN_BYTES = 128 * 2**20
CALLER = "coalesce(role, iif(student_id, 'student', 'local')), student_id, reader_hash"
# `ringside forget` may have deleted its author a moment ago.
ADD_SOURCE = """
INSERT INTO sources (run_id, student_id, exercise, text)
SELECT ?1, ?2, ?3, ?4 WHERE ?2 IS NULL OR ?2 IN (SELECT id FROM students)
"""

type Events = Mapping[EventName, BaseModel]


@dataclass(frozen=True)
class Unfinished:
    """A run that the last backend left queued or running."""

    run: Run
    shareable: bool
    priority: bool
    moved: int
    cause: Caller
    # Those who have not withdrawn, by the token's hash.
    callers: dict[str, Caller]


class Store:
    """The database's connection, and the queries on runs. `db` is for this package alone."""

    def __init__(self, path: Path, *, timeout_s: float = 1) -> None:
        self.path = path
        self.db = connect(path, timeout_s=timeout_s)
        self._timeout_ms = round(timeout_s * 1000)
        self._reserve = DiskReserve(path.with_name("reserve"))
        self._data_version = self._pragma("data_version")
        self._files = self._identify_files()
        self._damaged = False

    def check_if_small(self) -> None:
        self._damaged = self.size_bytes() <= CHECKED_AT_OPEN_BYTES and is_damaged(self.db)

    def require_usable(self) -> None:
        """Comes before anything new is accepted. SQLite would go on writing to a deleted file."""
        if self._damaged:
            raise StoreError(DAMAGED, damaged=True)
        if self._identify_files() != self._files:
            raise StoreError(VANISHED)

    def require_writable(self) -> None:
        """Does what storing a run takes, and leaves nothing."""
        self.keep_room_for_end()
        with self.transaction():
            self.db.execute("INSERT INTO switches (name) VALUES ('probe')")
            self.db.execute("DELETE FROM switches WHERE name = 'probe'")

    def explain(self, error: StoreError | DatabaseError) -> StoreError:
        """Damage is remembered, since the next query may not touch the same page."""
        fault = error if isinstance(error, StoreError) else translated(error)
        self._damaged |= fault.damaged
        return fault

    def was_changed_elsewhere(self) -> bool:
        """Whether another process has written since this was last asked."""
        before, self._data_version = self._data_version, self._pragma("data_version")
        return before != self._data_version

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
            "SELECT document, shareable, priority, moved FROM runs"
            " WHERE status IN ('queued', 'running') ORDER BY number"
        ).fetchall()
        left = []
        for text, shareable, priority, moved in rows:
            run = Run.model_validate_json(text)
            requests = self.db.execute(
                f"SELECT token_hash, withdrawn, {CALLER} FROM callers WHERE run_id = ?"
                " ORDER BY caused DESC, asked_at",
                (run.id,),
            ).fetchall()
            cause = Caller(*requests[0][2:]) if requests else LOCAL
            callers = {key: Caller(*who) for key, withdrawn, *who in requests if not withdrawn}
            left.append(Unfinished(run, bool(shareable), bool(priority), moved, cause, callers))
        return left

    def caller_with(self, run_id: str, token: str) -> Caller | None:
        """None if the token was never given out for this run."""
        query = f"SELECT {CALLER} FROM callers WHERE run_id = ? AND token_hash = ?"
        row = self.db.execute(query, (run_id, hash_token(token))).fetchone()
        return Caller(*row) if row else None

    def tokens_waiting_for(self, run_id: str) -> set[str]:
        """The hashes of the tokens that have not been withdrawn."""
        query = "SELECT token_hash FROM callers WHERE run_id = ? AND NOT withdrawn"
        return {token_hash for (token_hash,) in self.db.execute(query, (run_id,))}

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
        pages = self._pragma("page_count") - self._pragma("freelist_count")
        return pages * self._pragma("page_size")

    def erase_deleted(self) -> bool:
        """Overwrites what was deleted, in the file and in its log. False while a reader needs it.

        It never waits for that reader, since it would hold the write lock all the while.
        """
        with self.transaction():
            # This kind takes no write lock, so it does the bulk of the copying.
            busy, frames, copied = self.db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            if busy or copied < frames:
                return False
            self.db.execute("PRAGMA busy_timeout = 0")
            try:
                return not self._pragma("wal_checkpoint(TRUNCATE)")
            finally:
                self.db.execute(f"PRAGMA busy_timeout = {self._timeout_ms}")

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
        cause: Caller,
        *,
        shareable: bool,
        request: str | None = None,
        priority: bool = False,
        source: str | None = None,
    ) -> None:
        with self.transaction():
            self.db.execute(
                "INSERT INTO runs (id, status, shareable, document, request, priority)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (run.id, run.status, shareable, run.model_dump_json(), request, priority),
            )
            self._add_caller(run.id, token, cause, caused=True)
            self._append(run.id, "queued", queued)
            if source is not None:
                given = (run.id, cause.student_id, run.params["exercise"], source)
                self.db.execute(ADD_SOURCE, given)

    def join(self, run: Run, token: str, caller: Caller, events: Events) -> None:
        """Adds a caller. The run has changed only if there are events."""
        with self.transaction():
            self._add_caller(run.id, token, caller, caused=False)
            if events:
                self._save(run, events)

    def rank(self, run_id: str, *, priority: bool, moved: int) -> None:
        with self.transaction():
            query = "UPDATE runs SET priority = ?, moved = ? WHERE id = ?"
            self.db.execute(query, (priority, moved, run_id))

    def withdraw(self, run_id: str, person: Person, token: str | None = None) -> bool:
        """Withdraws the person's requests, and the token's. False if there are none."""
        with self.transaction():
            cursor = self.db.execute(
                "UPDATE callers SET withdrawn = 1"
                " WHERE run_id = ? AND (student_id = ? OR reader_hash = ? OR token_hash = ?)",
                (run_id, person.student_id, person.reader, token and hash_token(token)),
            )
        return cursor.rowcount > 0

    def save(self, run: Run, events: Events) -> None:
        with self.transaction():
            self._save(run, events)

    def append(self, name: EventName, data_by_run: Mapping[str, BaseModel]) -> None:
        with self.transaction():
            for run_id, data in data_by_run.items():
                self._append(run_id, name, data)

    def keep_room_for_end(self) -> None:
        self.require_usable()
        try:
            self._reserve.refill()
        except OSError as error:
            raise cannot_write(error.strerror) from error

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
        except DatabaseError as error:
            raise self.explain(error) from error

    @contextmanager
    def durable_transaction(self) -> Iterator[None]:
        """Its commit waits for the disk."""
        self.db.execute("PRAGMA synchronous = FULL")
        try:
            with self.transaction():
                yield
        finally:
            self.db.execute("PRAGMA synchronous = NORMAL")

    def _pragma(self, name: str) -> int:
        return int(self.db.execute(f"PRAGMA {name}").fetchone()[0])

    def _identify_files(self) -> list[int] | None:
        try:
            return [os.stat(f"{self.path}{suffix}").st_ino for suffix in ("", "-wal")]
        except OSError:
            return None

    def _save(self, run: Run, events: Events) -> None:
        self.db.execute(
            "UPDATE runs SET status = ?, document = ? WHERE id = ?",
            (run.status, run.model_dump_json(), run.id),
        )
        for name, data in events.items():
            self._append(run.id, name, data)

    def _add_caller(self, run_id: str, token: str, caller: Caller, *, caused: bool) -> None:
        who = (caller.role, caller.student_id, caller.reader)
        # `ringside forget` may have deleted the student a moment ago.
        self.db.execute(
            "INSERT INTO callers (run_id, token_hash, role, student_id, reader_hash, caused,"
            " asked_at) VALUES (?, ?, ?, (SELECT id FROM students WHERE id = ?), ?, ?, ?)",
            (run_id, hash_token(token), *who, caused, now().isoformat()),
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
