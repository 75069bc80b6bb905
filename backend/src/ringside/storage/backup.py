"""Copies the database to one file, and puts such a copy back."""

import os
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ringside.errors import StartError
from ringside.storage.copies import name_for_copy
from ringside.storage.faults import DatabaseError, is_damaged, read_only
from ringside.storage.schema import MIGRATIONS, SCHEMA_VERSION

SIDE_FILES = ("", "-wal", "-shm")
HEADER_BYTES = 100
CHUNK_BYTES = 2**20
LOST_PARTS = """
SELECT 1 FROM pragma_foreign_key_check
UNION ALL SELECT 1 FROM events WHERE NOT json_valid(data)
UNION ALL SELECT 1 FROM runs WHERE NOT json_valid(document)
LIMIT 1
"""


class NotWhole(Exception):
    """The file cannot stand in for the database. The message is a clause."""


def back_up(database: Path, target: Path) -> int:
    """Safe beside a live backend. Returns the number of runs."""
    if os.path.lexists(target):
        raise StartError(f"{target} exists already: name a new file.")
    failed = f"Cannot back up {database} to {target}"
    with _explained(failed), _copy_beside(target, database) as (copy, runs):
        _seal(copy, _checksum(copy))
        copy.rename(target)
    return runs


def restore(source: Path, database: Path) -> tuple[int, Path | None]:
    """For the holder of the lock. Returns the number of runs, and where the old database went."""
    if not source.is_file():
        raise StartError(f"There is no file {source}.")
    with _explained(f"Cannot restore {source}"):
        _require_unchanged(source)
        with _copy_beside(database, source) as (copy, runs):
            _seal(copy, 0)
            kept, existed = name_for_copy(database), database.exists()
            # Its log goes with it: left here, SQLite would apply it to the restored file.
            for suffix in SIDE_FILES:
                side = Path(f"{database}{suffix}")
                if existed and side.exists():
                    side.rename(f"{kept}{suffix}")
                side.unlink(missing_ok=True)
            copy.rename(database)
    return runs, kept if existed else None


@contextmanager
def _explained(failed: str) -> Iterator[None]:
    try:
        yield
    except (NotWhole, OSError, DatabaseError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise StartError(f"{failed}: {reason}. Nothing was changed.") from None


@contextmanager
def _copy_beside(place: Path, source: Path) -> Iterator[tuple[Path, int]]:
    """A whole, checked copy that only its owner can read, and the number of runs in it."""
    with tempfile.TemporaryDirectory(dir=place.parent, prefix=".ringside-") as folder:
        copy = Path(folder) / "copy.sqlite"
        copy.touch(mode=0o600)
        # The copy is the one checked, since a deletion must wait for as long as this reads.
        with read_only(source) as db:
            db.execute("VACUUM INTO ?", (str(copy),))
        with read_only(copy) as db:
            _require_whole(db)
            (runs,) = db.execute("SELECT count(*) FROM runs").fetchone()
        yield copy, runs


def _require_whole(db: sqlite3.Connection) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version < 1 or not any(name == "runs" for name, _ in _parts(db)):
        raise NotWhole("it is not a Ringside database")
    if version > SCHEMA_VERSION:
        raise NotWhole("a newer release wrote it, so upgrade Ringside first")
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript("".join(MIGRATIONS[:version]))
        if missing := _parts(model) - _parts(db):
            raise NotWhole(f"it lacks all or part of `{min(name for name, _ in missing)}`")
    if is_damaged(db) or db.execute(LOST_PARTS).fetchone():
        raise NotWhole("it is damaged")


def _parts(db: sqlite3.Connection) -> set[tuple[str, str | None]]:
    """Each table with each of its columns, and each index and trigger."""
    query = (
        "SELECT part.name, field.name FROM sqlite_schema AS part"
        " LEFT JOIN pragma_table_info(part.name) AS field"
    )
    return set(db.execute(query))


def _require_unchanged(source: Path) -> None:
    """SQLite would read a missing end as zeros, and cannot tell a changed byte in a value."""
    with read_only(source) as db:
        page_bytes, checksum = (
            db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_size", "application_id")
        )
    if source.stat().st_size % page_bytes:
        raise NotWhole("its end is missing, as after a copy that was cut short")
    if checksum and checksum != _checksum(source):
        raise NotWhole("it is damaged, or was changed after `ringside backup` wrote it")


def _checksum(path: Path) -> int:
    """Of all but the header, which holds it. Positive, and 0 stands for a file with none."""
    crc = 0
    with path.open("rb") as file:
        file.seek(HEADER_BYTES)
        while chunk := file.read(CHUNK_BYTES):
            crc = zlib.crc32(chunk, crc)
    return crc >> 1 or 1


def _seal(copy: Path, checksum: int) -> None:
    """SQLite leaves this field of the header to the application. The commit syncs the file."""
    with closing(sqlite3.connect(copy)) as db:
        db.execute(f"PRAGMA application_id = {checksum}")
