"""Runs in a store with no scheduler around it, and the store's files."""

import sqlite3
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

from rig.trial import TRIAL
from ringside.config.settings import Settings
from ringside.runs import Outcome, Run, now
from ringside.storage.callers import LOCAL, Caller
from ringside.storage.events import Queued
from ringside.storage.journal import Journal
from ringside.storage.roster import Roster
from ringside.storage.store import Store
from ringside.storage.writer import RunWriter
from ringside.telemetry.destinations import Destinations


def stored_writer(store: Store, run: Run, student_id: int | None = None) -> RunWriter:
    queued = Queued(position=1, estimate_s=0, paused=False)
    cause = Caller.student(student_id) if student_id else LOCAL
    store.create(run, "token", queued, cause, shareable=True)
    return RunWriter(Journal(store, Destinations(Settings())), run)


def open_store(instance):
    instance.installation.data_dir.mkdir(exist_ok=True)
    return closing(Store(instance.installation.database))


def store_run(store, *, days_old, name=None, padding=0, ended=True) -> str:
    changes = {"created_at": now() - timedelta(days=days_old), "title": "x" * padding}
    run = Run.new(TRIAL, TRIAL.with_defaults({})).model_copy(update=changes)
    student_id = Roster(store, 100).join(name)[0] if name else None
    writer = stored_writer(store, run, student_id)
    with store.transaction():
        query = "UPDATE students SET joined_at = ? WHERE id = ?"
        store.db.execute(query, (run.created_at.isoformat(), student_id))
    if ended:
        writer.ended(Outcome("cancelled"))
    return run.id


def bytes_of(instance) -> bytes:
    found = b""
    for path in instance.installation.data_dir.iterdir():
        # A write-ahead log goes when its database is closed.
        with suppress(FileNotFoundError):
            found += path.read_bytes()
    return found


def zero_root_page(database: Path, name: str) -> None:
    with closing(sqlite3.connect(database)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [name]).fetchone()
        (size,) = db.execute("PRAGMA page_size").fetchone()
    with database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
