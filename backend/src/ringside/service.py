"""Puts the parts together, for the holder of an installation's lock."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from functools import partial

from ringside.catalogue.loading import Catalogue
from ringside.classroom.access import Access
from ringside.classroom.offer import offered
from ringside.config.settings import Settings
from ringside.installation import Installation
from ringside.runner.selection import examine_host, slots_for
from ringside.scheduling.lab_build import LabBuild
from ringside.scheduling.readiness import Examine, Readiness
from ringside.scheduling.scheduler import Scheduler
from ringside.storage.journal import Journal
from ringside.storage.predictions import Predictions
from ringside.storage.retention import Sweeper
from ringside.storage.roster import Roster
from ringside.storage.store import Store
from ringside.telemetry.destinations import Destinations

SHUTDOWN_FLUSH_S = 2


@dataclass(frozen=True)
class Service:
    """The running backend's parts, as the routes and `ringside run` use them."""

    settings: Settings
    # As the course offers it.
    catalogue: Catalogue
    store: Store
    journal: Journal
    readiness: Readiness
    scheduler: Scheduler
    telemetry: Destinations
    roster: Roster
    predictions: Predictions
    access: Access

    async def shut_down(self) -> None:
        """Ends the runs first, so that their streams still carry `end`."""
        await self.scheduler.close()
        await self.readiness.close()
        self.journal.close()


@asynccontextmanager
async def open_service(
    settings: Settings,
    catalogue: Catalogue,
    installation: Installation,
    *,
    resume: bool,
    build: LabBuild | None = None,
    examine: Examine | None = None,
) -> AsyncIterator[Service]:
    """Opens the store and starts the scheduler. `examine` replaces the search for an engine."""
    on_offer = offered(catalogue, settings)
    if installation.instructor_secret() is None:
        installation.new_instructor_secret()
    with closing(Store(installation.database)) as store:
        slots = slots_for(settings)
        telemetry = Destinations(settings)
        journal = Journal(store, telemetry)
        examine = examine or partial(examine_host, settings, installation.id, slots[-1], catalogue)
        readiness = Readiness(catalogue, examine, build)
        scheduler = Scheduler(
            settings, catalogue, on_offer, store, journal, readiness, slots, telemetry
        )
        roster = Roster(store, settings.course.quotas.max_students)
        service = Service(
            settings=settings,
            catalogue=on_offer,
            store=store,
            journal=journal,
            readiness=readiness,
            scheduler=scheduler,
            telemetry=telemetry,
            roster=roster,
            predictions=Predictions(store),
            access=Access(settings, installation, roster),
        )
        sweeper = Sweeper(store, settings.course.retention)
        journal.on_end.append(lambda _run: sweeper.request_sweep())
        try:
            scheduler.recover(resume=resume)
            yield service
        finally:
            sweeper.close()
            await service.shut_down()
            await telemetry.flush(SHUTDOWN_FLUSH_S)
