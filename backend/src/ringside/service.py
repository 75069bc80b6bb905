"""Puts the parts together, for the holder of an installation's lock."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from functools import partial

from ringside.catalogue.exercises import Exercises
from ringside.catalogue.loading import Catalogue
from ringside.classroom.access import Access
from ringside.classroom.course_file import CourseFile
from ringside.classroom.offer import Offers
from ringside.classroom.plan import Plan
from ringside.config.settings import Settings
from ringside.installation import Installation
from ringside.logs import background
from ringside.runner.selection import examine_host, slots_for
from ringside.scheduling.lab_build import LabBuild
from ringside.scheduling.readiness import Examine, Readiness
from ringside.scheduling.scheduler import Scheduler
from ringside.storage.assistants import Assistants
from ringside.storage.faults import DatabaseError, StoreError
from ringside.storage.journal import Journal
from ringside.storage.predictions import Predictions
from ringside.storage.retention import Sweeper
from ringside.storage.roster import Roster
from ringside.storage.store import Store
from ringside.telemetry.destinations import Destinations

log = logging.getLogger(__name__)

SHUTDOWN_FLUSH_S = 2


@dataclass(frozen=True)
class Service:
    """The running backend's parts, as the routes and `ringside run` use them."""

    settings: Settings
    course_file: CourseFile
    exercises: Exercises
    store: Store
    journal: Journal
    readiness: Readiness
    scheduler: Scheduler
    telemetry: Destinations
    roster: Roster
    predictions: Predictions
    access: Access
    sweeper: Sweeper

    @property
    def plan(self) -> Plan:
        """It follows the file, which `settings.course` does not."""
        return self.course_file.plan

    @property
    def offers(self) -> Offers:
        return self.plan.offers

    def adopt(self, plan: Plan) -> None:
        self.scheduler.adopt(plan.offers, plan.course.quotas)
        self.roster.max_students = plan.course.quotas.max_students

    @property
    def catalogue(self) -> Catalogue:
        """As the course offers it."""
        return self.offers.course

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
    course_file, exercises = CourseFile(settings, catalogue), Exercises(settings.labs_dir)
    if installation.instructor_secret() is None:
        installation.new_instructor_secret()
    if loss := installation.lost_database():
        log.warning("%s", loss)
    with closing(Store(installation.database)) as store:
        store.check_if_small()
        slots = slots_for(settings)
        telemetry = Destinations(settings)
        journal = Journal(store, telemetry)
        examine = examine or partial(examine_host, settings, installation.id, slots[-1], catalogue)
        readiness = Readiness(catalogue, examine, build, settings.engine_wait_s)
        scheduler = Scheduler(
            settings, course_file.plan.offers, journal, readiness, slots, telemetry
        )
        roster = Roster(store, settings.course.quotas.max_students)
        sweeper = Sweeper(store, settings.course.retention)
        service = Service(
            settings=settings,
            course_file=course_file,
            exercises=exercises,
            store=store,
            journal=journal,
            readiness=readiness,
            scheduler=scheduler,
            telemetry=telemetry,
            roster=roster,
            predictions=Predictions(store),
            access=Access(settings, installation, roster, Assistants(store)),
            sweeper=sweeper,
        )
        journal.on_end.append(lambda _run: sweeper.request_sweep())
        following = background(course_file.follow(service.adopt), "reloading the course")
        try:
            _recover(service, resume=resume)
            yield service
        finally:
            following.cancel()
            sweeper.close()
            await service.shut_down()
            await telemetry.flush(SHUTDOWN_FLUSH_S)


def _recover(service: Service, *, resume: bool) -> None:
    """With a damaged database the site still serves, and each refusal gives the way back."""
    try:
        service.store.require_usable()
        service.scheduler.recover(resume=resume)
    except (StoreError, DatabaseError) as error:
        fault = service.store.explain(error)
        if not fault.damaged:
            raise fault from None
        log.error("%s", fault)
