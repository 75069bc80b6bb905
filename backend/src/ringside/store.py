"""Runs, their callers and their events, in SQLite.

Every write is a short transaction on the event loop. In WAL mode with `synchronous=NORMAL` a
commit does not wait for the disk, and still survives the death of the process.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from ringside.errors import StartError
from ringside.runs import Event, EventName, JsonObject, Outcome, Run, now

# Entry N takes a database from schema version N to N + 1.
MIGRATIONS = [
    """
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        status TEXT NOT NULL,
        shareable INTEGER NOT NULL,
        document TEXT NOT NULL
    );
    CREATE INDEX unfinished_runs ON runs (number) WHERE status IN ('queued', 'running');

    CREATE TABLE callers (
        run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
        token_hash TEXT NOT NULL,
        withdrawn INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (run_id, token_hash)
    ) WITHOUT ROWID;

    CREATE TABLE events (
        run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
        number INTEGER NOT NULL,
        name TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (run_id, number)
    );
    CREATE UNIQUE INDEX one_end ON events (run_id) WHERE name = 'end';
    CREATE TRIGGER nothing_after_end BEFORE INSERT ON events
    WHEN EXISTS (SELECT 1 FROM events WHERE run_id = NEW.run_id AND name = 'end')
    BEGIN SELECT RAISE(ABORT, 'the run has ended'); END;
    """,
]
SCHEMA_VERSION = len(MIGRATIONS)
EVENTS_PER_READ = 256


class StoreError(Exception):
    """The database cannot be written just now. A full disk is the usual cause."""


class Store:
    def __init__(self, path: Path) -> None:
        try:
            self._db = sqlite3.connect(path, timeout=1)
            self._migrate(path)
        except sqlite3.Error as error:
            raise StartError(
                f"Cannot open {path} ({error}): move it away, or set RINGSIDE_DATA_DIR."
            ) from None

    def _migrate(self, path: Path) -> None:
        (found,) = self._db.execute("PRAGMA user_version").fetchone()
        if found > SCHEMA_VERSION:
            self._db.close()
            raise StartError(
                f"{path} has schema version {found}, and this Ringside reads up to "
                f"{SCHEMA_VERSION}: upgrade Ringside, or set RINGSIDE_DATA_DIR."
            )
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
        )
        for version, script in enumerate(MIGRATIONS[found:], start=found + 1):
            self._db.executescript(f"BEGIN; {script} PRAGMA user_version = {version}; COMMIT;")

    def close(self) -> None:
        self._db.close()

    def get(self, run_id: str) -> Run | None:
        row = self._db.execute("SELECT document FROM runs WHERE id = ?", (run_id,)).fetchone()
        return Run.model_validate_json(row[0]) if row else None

    def unfinished(self) -> list[tuple[Run, bool]]:
        """Oldest first, each with whether other callers may join it."""
        rows = self._db.execute(
            "SELECT document, shareable FROM runs WHERE status IN ('queued', 'running')"
            " ORDER BY number"
        )
        return [(Run.model_validate_json(text), bool(shareable)) for text, shareable in rows]

    def events_after(self, run_id: str, number: int) -> list[Event]:
        rows = self._db.execute(
            "SELECT number, name, data FROM events WHERE run_id = ? AND number > ?"
            " ORDER BY number LIMIT ?",
            (run_id, number, EVENTS_PER_READ),
        )
        return [Event(*row) for row in rows]

    def first_event(self, run_id: str, name: EventName) -> JsonObject | None:
        query = "SELECT data FROM events WHERE run_id = ? AND name = ? ORDER BY number LIMIT 1"
        row = self._db.execute(query, (run_id, name)).fetchone()
        return json.loads(row[0]) if row else None

    def last_event_number(self, run_id: str) -> int:
        query = "SELECT coalesce(max(number), 0) FROM events WHERE run_id = ?"
        return int(self._db.execute(query, (run_id,)).fetchone()[0])

    def count_callers(self, run_id: str) -> int:
        """Those who have not withdrawn."""
        query = "SELECT count(*) FROM callers WHERE run_id = ? AND NOT withdrawn"
        return int(self._db.execute(query, (run_id,)).fetchone()[0])

    def create(self, run: Run, token: str, queued: JsonObject, *, shareable: bool) -> None:
        with self._transaction():
            self._db.execute(
                "INSERT INTO runs (id, status, shareable, document) VALUES (?, ?, ?, ?)",
                (run.id, run.status, shareable, run.model_dump_json()),
            )
            self._add_caller(run.id, token)
            self._append(run.id, "queued", queued)

    def join(self, run: Run, token: str) -> None:
        with self._transaction():
            self._add_caller(run.id, token)
            self._save(run.model_copy(update={"shared": True}))
        run.shared = True

    def withdraw(self, run_id: str, token: str) -> bool:
        """False if the token was never given out for this run."""
        with self._transaction():
            cursor = self._db.execute(
                "UPDATE callers SET withdrawn = 1 WHERE run_id = ? AND token_hash = ?",
                (run_id, _hash(token)),
            )
        return cursor.rowcount == 1

    def save(self, run: Run) -> None:
        with self._transaction():
            self._save(run)

    def save_with_events(self, run: Run, events: Mapping[EventName, JsonObject]) -> None:
        with self._transaction():
            self._save(run)
            for name, data in events.items():
                self._append(run.id, name, data)

    def append(self, name: EventName, data_by_run: Mapping[str, JsonObject]) -> None:
        with self._transaction():
            for run_id, data in data_by_run.items():
                self._append(run_id, name, data)

    def end(
        self,
        run: Run,
        outcome: Outcome,
        *,
        at: datetime | None = None,
        links: JsonObject | None = None,
    ) -> None:
        """Stores the result and the final events together, so no reader sees one alone."""
        changes = {"status": outcome.status, "error": outcome.error, "ended_at": at or now()}
        error = outcome.error.model_dump() if outcome.error else None
        events: dict[EventName, JsonObject | None] = {
            "summary": outcome.summary,
            "links": links,
            "end": {"status": outcome.status, "error": error},
        }
        ended = Run.model_validate(dict(run) | changes | (outcome.summary or {}))
        self.save_with_events(ended, {name: data for name, data in events.items() if data})

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise StoreError(
                f"Ringside cannot write its database ({error}): check the disk of its data folder."
            ) from error

    def _save(self, run: Run) -> None:
        self._db.execute(
            "UPDATE runs SET status = ?, document = ? WHERE id = ?",
            (run.status, run.model_dump_json(), run.id),
        )

    def _add_caller(self, run_id: str, token: str) -> None:
        self._db.execute(
            "INSERT INTO callers (run_id, token_hash) VALUES (?, ?)", (run_id, _hash(token))
        )

    def _append(self, run_id: str, name: EventName, data: JsonObject) -> None:
        text = json.dumps(data, allow_nan=False, separators=(",", ":"))
        self._db.execute(
            "INSERT INTO events (run_id, number, name, data) VALUES (?, ?, ?, ?)",
            (run_id, self.last_event_number(run_id) + 1, name, text),
        )


def _hash(token: str) -> str:
    # Tokens are random and long, so a fast hash with no salt is enough.
    return hashlib.sha256(token.encode()).hexdigest()
