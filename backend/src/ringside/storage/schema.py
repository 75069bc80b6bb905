"""The database's tables, and the migrations that bring an older file up to them."""

import os
import sqlite3
from pathlib import Path

from ringside.errors import StartError
from ringside.storage.faults import DAMAGE, WAY_BACK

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
    """
    -- `request` is what identical requests have in common.
    ALTER TABLE runs ADD COLUMN request TEXT;
    ALTER TABLE runs ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX results ON runs (request, number) WHERE status = 'succeeded';

    -- A student has a token from the class code, or a login from the proxy.
    CREATE TABLE students (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        token_hash TEXT UNIQUE,
        login TEXT UNIQUE,
        joined_at TEXT NOT NULL
    );

    ALTER TABLE callers ADD COLUMN student_id INTEGER REFERENCES students (id) ON DELETE SET NULL;
    ALTER TABLE callers ADD COLUMN asked_at TEXT;
    CREATE INDEX callers_by_student ON callers (student_id) WHERE student_id IS NOT NULL;

    CREATE TABLE predictions (
        student_id INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
        question TEXT NOT NULL,
        choice INTEGER NOT NULL,
        made_at TEXT NOT NULL,
        PRIMARY KEY (student_id, question)
    ) WITHOUT ROWID;

    CREATE TABLE switches (name TEXT PRIMARY KEY) WITHOUT ROWID;
    """,
    """
    -- `caused` marks the request that made the run. Older rows have no role.
    ALTER TABLE callers ADD COLUMN role TEXT;
    ALTER TABLE callers ADD COLUMN reader_hash TEXT;
    ALTER TABLE callers ADD COLUMN caused INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX callers_by_reader ON callers (reader_hash) WHERE reader_hash IS NOT NULL;

    -- Of the runs that the instructor has moved to the front, the highest goes first.
    ALTER TABLE runs ADD COLUMN moved INTEGER NOT NULL DEFAULT 0;

    CREATE TABLE answers_seen (
        student_id INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
        question TEXT NOT NULL,
        seen_at TEXT NOT NULL,
        PRIMARY KEY (student_id, question)
    ) WITHOUT ROWID;
    """,
    """
    -- The code of an exercise's run. With no student, it is the instructor's.
    CREATE TABLE sources (
        run_id TEXT NOT NULL UNIQUE REFERENCES runs (id) ON DELETE CASCADE,
        student_id INTEGER REFERENCES students (id) ON DELETE CASCADE,
        exercise TEXT NOT NULL,
        text TEXT NOT NULL,
        compiler_output TEXT NOT NULL DEFAULT '',
        output TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX sources_by_author ON sources (student_id, exercise);
    """,
    """
    -- A student may now have several tokens, so they move out of `students.token_hash`.
    CREATE TABLE tokens (
        token_hash TEXT PRIMARY KEY,
        student_id INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE
    ) WITHOUT ROWID;
    CREATE INDEX tokens_by_student ON tokens (student_id);
    INSERT INTO tokens SELECT token_hash, id FROM students WHERE token_hash IS NOT NULL;

    -- The personal link's token is kept as it is, so that the link can be sent again.
    ALTER TABLE students ADD COLUMN link_token TEXT;
    ALTER TABLE students ADD COLUMN came_at TEXT;
    UPDATE students SET token_hash = NULL, came_at = joined_at;
    -- From an imported file. `cells` holds its identifying columns, by heading.
    ALTER TABLE students ADD COLUMN cells TEXT;
    ALTER TABLE students ADD COLUMN gradebook_key TEXT;
    ALTER TABLE students ADD COLUMN listed_login TEXT COLLATE NOCASE;
    CREATE UNIQUE INDEX students_by_key ON students (gradebook_key);
    CREATE INDEX students_by_login ON students (login COLLATE NOCASE);
    CREATE INDEX students_by_listed_login ON students (listed_login);
    CREATE TABLE gradebook (format TEXT NOT NULL, columns TEXT NOT NULL);

    CREATE TABLE assistants (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        token_hash TEXT NOT NULL UNIQUE,
        added_at TEXT NOT NULL
    );

    CREATE TABLE drafts (
        student_id INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
        assignment TEXT NOT NULL,
        task TEXT NOT NULL,
        text TEXT NOT NULL,
        runs TEXT NOT NULL,
        version INTEGER NOT NULL,
        saved_at TEXT NOT NULL,
        PRIMARY KEY (student_id, assignment, task)
    );
    CREATE TABLE hand_ins (
        receipt TEXT NOT NULL UNIQUE,
        student_id INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
        assignment TEXT NOT NULL,
        handed_at TEXT NOT NULL,
        work TEXT NOT NULL
    );
    CREATE INDEX hand_ins_by_student ON hand_ins (student_id);
    CREATE TABLE citations (
        receipt TEXT NOT NULL REFERENCES hand_ins (receipt) ON DELETE CASCADE,
        run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
        PRIMARY KEY (receipt, run_id)
    ) WITHOUT ROWID;
    CREATE INDEX citations_by_run ON citations (run_id);
    CREATE TABLE marks (
        student_id INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
        assignment TEXT NOT NULL,
        task TEXT NOT NULL,
        points REAL NOT NULL,
        comment TEXT NOT NULL,
        assistant_id INTEGER REFERENCES assistants (id) ON DELETE SET NULL,
        marked_at TEXT NOT NULL,
        work_at TEXT,
        PRIMARY KEY (student_id, assignment, task)
    );
    -- So that marking need not read each run's document.
    CREATE INDEX runs_by_outcome ON runs (id, status, request);
    """,
]
SCHEMA_VERSION = len(MIGRATIONS)

# With secure_delete, a deleted name is overwritten and not merely unlinked.
PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 16777216;
"""


def connect(path: Path, *, timeout_s: float) -> sqlite3.Connection:
    """Creates or migrates the database. `timeout_s` is how long to wait for another writer."""
    try:
        if not path.exists():
            # It holds names. SQLite gives its log the mode of this file.
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        db = sqlite3.connect(path, timeout=timeout_s)
        _migrate(db, path)
    except (sqlite3.Error, OSError) as error:
        is_damaged = getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE
        fix = WAY_BACK if is_damaged else "check its disk, or set RINGSIDE_DATA_DIR."
        state = " is damaged" if is_damaged else " cannot be opened"
        raise StartError(f"{path}{state} ({error}): {fix}") from None
    return db


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > SCHEMA_VERSION:
        db.close()
        raise StartError(
            f"{path} has schema version {found}, and this Ringside reads up to "
            f"{SCHEMA_VERSION}: upgrade Ringside, or set RINGSIDE_DATA_DIR."
        )
    db.executescript(PRAGMAS)
    # A backup that was copied into place has a checksum here, which is about to go out of date.
    if db.execute("PRAGMA application_id").fetchone() != (0,):
        db.execute("PRAGMA application_id = 0")
    for version, script in enumerate(MIGRATIONS[found:], start=found + 1):
        db.executescript(f"BEGIN; {script} PRAGMA user_version = {version}; COMMIT;")
