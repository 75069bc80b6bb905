"""The databases that `restore` has replaced. They hold names, so a deletion reaches them too."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ringside.errors import StartError
from ringside.runs import now
from ringside.storage.faults import DatabaseError, StoreError
from ringside.storage.store import Store

log = logging.getLogger(__name__)


def name_for_copy(database: Path) -> Path:
    return database.with_name(f"replaced-{now():%Y%m%d-%H%M%S-%f}.sqlite")


def in_each_copy(database: Path, work: Callable[[Store], object]) -> bool:
    """False if one cannot be used, which the log then names. Closing one empties its own log."""
    reached_all = True
    for path in sorted(database.parent.glob("replaced-*.sqlite")):
        try:
            with closing(Store(path)) as store:
                store.require_usable()
                work(store)
        except (StartError, StoreError, DatabaseError):
            log.warning("%s cannot be changed, and may still hold names: delete it.", path)
            reached_all = False
    return reached_all
