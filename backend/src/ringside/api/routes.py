"""The routes of labs and runs."""

from typing import Annotated, Literal

from fastapi import Path, Request
from pydantic import BaseModel

from ringside import checkout
from ringside.api.bodies import CancelRequest, RunRequest
from ringside.api.credentials import AS_READER, credentials_of
from ringside.api.routers import ServiceDep, new_router
from ringside.catalogue.manifest import Manifest
from ringside.catalogue.params import check_params
from ringside.errors import Refusal
from ringside.runs import AcceptedRun, Run, now, request_key
from ringside.scheduling.lab_build import Progress
from ringside.scheduling.readiness import Readiness

router = new_router()

Id = Annotated[str, Path(alias="id")]


class Health(BaseModel):
    status: Literal["ok"]
    version: str


class Lab(Manifest):
    available: bool
    reason: str | None
    # What is known, before any run, to be out of this host's reach. Each comes with the reason.
    absent_presets: dict[str, str]
    absent_rows: dict[str, str]


class Startup(BaseModel):
    startup: Progress | None


class Labs(BaseModel):
    labs: list[Lab]
    # Only while Ringside is starting.
    startup: Progress | None = None


class CancelledRun(Run):
    # False if the run goes on for others.
    ending: bool


class Latest(BaseModel):
    run: Run | None
    age_s: float | None


@router.get("/health")
async def health(service: ServiceDep) -> Health:
    """200 while a run could be stored and started."""
    service.scheduler.require_open()
    service.store.require_writable()
    service.readiness.require(*service.catalogue)
    # Asking the engine would disturb a run, and one that is under way shows that it works.
    await service.readiness.require_answer(ask=service.scheduler.load().running == 0)
    return Health(status="ok", version=checkout.version())


@router.get("/labs", response_model_exclude_unset=True)
async def list_labs(service: ServiceDep, request: Request) -> Labs:
    """Each lab's manifest, and whether this host can run it."""
    service.readiness.refresh()
    is_capped = service.access.is_capped(credentials_of(request, service.settings))
    offered = service.offers.public if is_capped else service.catalogue
    labs = [_on_this_host(lab, service.readiness) for lab in offered]
    progress = service.readiness.startup
    return Labs(labs=labs, startup=progress) if progress else Labs(labs=labs)


def _on_this_host(lab: Manifest, readiness: Readiness) -> Lab:
    reason = readiness.reason(lab)
    presets = {p.id: readiness.reason(lab, lab.with_defaults(p.params)) for p in lab.presets}
    return Lab(
        **dict(lab),
        available=reason is None,
        reason=reason,
        absent_presets={name: why for name, why in presets.items() if why},
        absent_rows=readiness.host.absent_rows(lab) if readiness.host else {},
    )


@router.get("/startup")
async def startup(service: ServiceDep) -> Startup:
    """What Ringside is doing before it can accept runs, or null once that is over."""
    return Startup(startup=service.readiness.startup)


@router.get("/labs/{id}/latest")
async def latest_result(service: ServiceDep, request: Request, lab_id: Id) -> Latest:
    """The last run that succeeded with the lab's parameters in the query, as NAME=VALUE."""
    lab = service.catalogue.find(lab_id)
    given = {name: lab.typed(name, text) for name, text in request.query_params.items()}
    run_id = service.store.latest_result(request_key(lab, check_params(lab, given)))
    run = service.journal.read(run_id) if run_id else None
    if not run or not run.ended_at:
        return Latest(run=None, age_s=None)
    return Latest(run=run, age_s=max(0, round((now() - run.ended_at).total_seconds(), 1)))


@router.post("/runs", status_code=202, openapi_extra=AS_READER)
async def create_run(service: ServiceDep, request: Request, body: RunRequest) -> AcceptedRun:
    """Queues a run, or joins an identical live one. `cancel_token` is never shown again."""
    given = credentials_of(request, service.settings)
    if body.priority:
        service.access.require_instructor(given)
    caller = service.access.caller(given)
    vary = (body.vary.param, body.vary.values) if body.vary else None
    return service.scheduler.submit(
        body.lab, body.params, fresh=body.fresh, caller=caller, priority=body.priority, vary=vary
    )


@router.get("/runs/{id}")
async def get_run(service: ServiceDep, run_id: Id) -> Run:
    """The run as it stands."""
    run = service.scheduler.get(run_id)
    place = service.scheduler.place_of(run_id) if run.status == "queued" else None
    return run.model_copy(update={"wait_s": place.estimate_s}) if place else run


@router.post("/runs/{id}/cancel", openapi_extra=AS_READER)
async def cancel_run(
    service: ServiceDep, request: Request, body: CancelRequest, run_id: Id
) -> CancelledRun:
    """Withdraws one person. The run ends when none remain, or on the instructor's word."""
    scheduler, given = service.scheduler, credentials_of(request, service.settings)
    ending: bool | None
    if body.cancel_token is not None:
        ending = await scheduler.cancel(run_id, body.cancel_token)
    elif service.access.is_instructor(given.token):
        await scheduler.end(run_id)
        ending = True
    elif not (given.token or given.login or given.reader):
        raise Refusal(422, "missing_field", "The body needs cancel_token.", field="cancel_token")
    elif (ending := await scheduler.withdraw(run_id, service.access.person(given))) is None:
        message = "You did not ask for this run, so only the instructor can cancel it."
        is_known = given.reader or service.access.identity(given)
        raise Refusal(403 if is_known else 401, "instructor_only", message)
    return CancelledRun(**dict(scheduler.get(run_id)), ending=ending)
