"""Tells waiting runs of their place in the line, and of an outage that holds it up."""

import logging
from collections.abc import Mapping
from dataclasses import asdict

from ringside.scheduling.live_run import LiveRun
from ringside.scheduling.run_queue import Place
from ringside.storage.events import Queued, Waiting
from ringside.storage.faults import StoreError
from ringside.storage.journal import Journal

log = logging.getLogger(__name__)


def announce(
    journal: Journal, runs: Mapping[str, LiveRun], places: Mapping[str, Place], outage: str | None
) -> None:
    """A `queued` event supersedes a `waiting` one, so in an outage each is followed by another."""
    moved, held = {}, {}
    for run_id, live in runs.items():
        place, is_back = places.get(run_id), live.knows_of_outage and not outage
        if place and (is_back or (place.position, place.paused) != live.announced):
            live.announced = (place.position, place.paused)
            moved[run_id] = Queued(**asdict(place))
        is_news = run_id in moved or not live.knows_of_outage
        if outage and is_news and not live.execution.is_measuring:
            held[run_id] = Waiting(message=outage)
        live.knows_of_outage = outage is not None
    try:
        journal.tell("queued", moved)
        journal.tell("waiting", held)
    except StoreError as error:
        log.error("%s", error)
