"""What can be wrong with the database, and the way back from each."""

import sqlite3
from contextlib import closing
from pathlib import Path

# For the packages that cannot import sqlite3: any query may raise it.
DatabaseError = sqlite3.DatabaseError

# A full disk, and how SQLite reports an exceeded disk quota.
NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

WAY_BACK = (
    "stop Ringside and run `ringside restore BACKUP`, or move the file away to start with no data."
)
DAMAGED = f"Ringside's database, ringside.sqlite in its data folder, is damaged: {WAY_BACK}"
VANISHED = (
    "Ringside's database, ringside.sqlite in its data folder, was deleted or moved while in use: "
    "stop Ringside, put it back or run `ringside restore BACKUP`, and start it again."
)


class StoreError(Exception):
    """The database cannot be used. Unless it is `damaged`, that may pass, as a full disk does."""

    def __init__(self, message: str, *, no_room: bool = False, damaged: bool = False) -> None:
        super().__init__(message)
        self.no_room = no_room
        self.damaged = damaged


def cannot_write(cause: object, *, no_room: bool = False) -> StoreError:
    message = f"Ringside cannot write its database ({cause}): check the disk of its data folder."
    return StoreError(message, no_room=no_room)


def translated(error: DatabaseError) -> StoreError:
    """Raises the error itself if our own SQL is at fault."""
    code = getattr(error, "sqlite_errorcode", 0)
    # The low byte is the kind, and the rest says more.
    if code & 0xFF in DAMAGE:
        return StoreError(DAMAGED, damaged=True)
    if isinstance(error, sqlite3.OperationalError):
        return cannot_write(error, no_room=code in NO_ROOM)
    raise error


def is_damaged(db: sqlite3.Connection) -> bool:
    """Reads every page, and compares each index with its table."""
    try:
        return bool(db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",))
    except DatabaseError as error:
        if translated(error).damaged:
            return True
        raise


def read_only(path: Path) -> closing[sqlite3.Connection]:
    """Without a Store, which would create the database or migrate it."""
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True))


def examine(path: Path) -> str | None:
    """What is wrong with this database, if anything. Safe beside a live backend."""
    try:
        with read_only(path) as db:
            return f"{path} is damaged: {WAY_BACK}" if is_damaged(db) else None
    except DatabaseError as error:
        return f"{path} cannot be read ({error}): check its owner and its disk."
