"""A run in a store, with no scheduler around it."""

from ringside.config.settings import Settings
from ringside.runs import Run
from ringside.storage.events import Queued
from ringside.storage.journal import Journal
from ringside.storage.store import Store
from ringside.storage.writer import RunWriter
from ringside.telemetry.destinations import Destinations


def stored_writer(store: Store, run: Run, student_id: int | None = None) -> RunWriter:
    queued = Queued(position=1, estimate_s=0, paused=False)
    store.create(run, "token", queued, shareable=True, student_id=student_id)
    return RunWriter(Journal(store, Destinations(Settings())), run)
