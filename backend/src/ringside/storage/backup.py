"""Copies the database to one file, and puts such a copy back."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ringside.errors import StartError
from ringside.runs import now
from ringside.storage.schema import SCHEMA_VERSION

SIDE_FILES = ("", "-wal", "-shm")


def back_up(database: Path, target: Path) -> int:
    """Safe beside a live backend. Returns the number of runs."""
    if os.path.lexists(target):
        raise StartError(f"{target} exists already: name a new file.")
    with _copy_beside(target, database, f"Cannot back up to {target}") as (copy, runs):
        copy.rename(target)
    return runs


def restore(source: Path, database: Path) -> tuple[int, Path | None]:
    """For the holder of the lock. Returns the number of runs, and where the old database went."""
    if not source.is_file():
        raise StartError(f"There is no file {source}.")
    with _copy_beside(database, source, f"Cannot restore {source}") as (copy, runs):
        kept = database.with_name(f"replaced-{now():%Y%m%d-%H%M%S-%f}.sqlite")
        existed = database.exists()
        # Its log goes with it: left here, SQLite would apply it to the restored file.
        for suffix in SIDE_FILES:
            if os.path.exists(f"{database}{suffix}"):
                os.rename(f"{database}{suffix}", f"{kept}{suffix}")
        copy.rename(database)
    return runs, kept if existed else None


@contextmanager
def _copy_beside(place: Path, source: Path, failed: str) -> Iterator[tuple[Path, int]]:
    """A whole, checked copy that only its owner can read, and the number of runs in it."""
    try:
        with tempfile.TemporaryDirectory(dir=place.parent, prefix=".ringside-") as folder:
            copy = Path(folder) / "copy.sqlite"
            copy.touch(mode=0o600)
            with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as db:
                if fault := _fault(db):
                    raise StartError(f"{failed}: {fault}. Nothing was changed.")
                db.execute("VACUUM INTO ?", (str(copy),))
            with closing(sqlite3.connect(copy)) as db:
                (runs,) = db.execute("SELECT count(*) FROM runs").fetchone()
            with copy.open("rb") as file:
                os.fsync(file.fileno())
            yield copy, runs
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise StartError(f"{failed} ({reason}).") from None


def _fault(db: sqlite3.Connection) -> str | None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    if version < 1 or not tables >= {"runs", "callers", "events"}:
        return "it is not a Ringside database"
    if version > SCHEMA_VERSION:
        return "a newer release wrote it, so upgrade Ringside first"
    if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        return "the database is damaged"
    return None
