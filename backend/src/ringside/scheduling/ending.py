"""Gets a run's end into a store that may be refusing writes."""

import asyncio
import logging
from contextlib import suppress

from ringside.runs import Outcome, failure
from ringside.scheduling.execution import BUG
from ringside.storage.faults import DatabaseError, StoreError
from ringside.storage.writer import RunWriter

log = logging.getLogger(__name__)

STORE_RETRY_S = 1


def store_end(writer: RunWriter, outcome: Outcome) -> bool:
    """False if no end could be stored. A result that never can be is replaced by the reason."""
    try:
        writer.ended(outcome)
        return True
    except (StoreError, DatabaseError) as error:
        fault = writer.journal.store.explain(error)
        log.error("%s", fault)
        if not fault.damaged:
            return False
        instead = failure("internal", "storage", str(fault))
    except Exception:
        log.exception("Could not store the end of a run of %s", writer.run.lab)
        instead = BUG
    return _try_storing(writer, instead)


async def store_end_later(writer: RunWriter, outcome: Outcome) -> None:
    """Keeps trying, as while the disk is full. After a shutdown, the next start ends the run."""
    while not _try_storing(writer, outcome):  # noqa: ASYNC110
        await asyncio.sleep(STORE_RETRY_S)


def _try_storing(writer: RunWriter, outcome: Outcome) -> bool:
    with suppress(StoreError, DatabaseError):
        if not writer.run.ended:
            writer.ended(outcome)
    return writer.run.ended
