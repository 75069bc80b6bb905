"""The routes of labs and runs."""

from typing import Annotated, Literal

from fastapi import Path, Request
from pydantic import BaseModel

from ringside import checkout
from ringside.api.bodies import CancelRequest, RunRequest
from ringside.api.credentials import BEARER, credentials_of
from ringside.api.routers import ServiceDep, new_router
from ringside.catalogue.manifest import Manifest
from ringside.catalogue.params import check_params
from ringside.errors import Refusal
from ringside.runs import AcceptedRun, Run, now, request_key
from ringside.scheduling.lab_build import Progress

router = new_router()

Id = Annotated[str, Path(alias="id")]


class Health(BaseModel):
    status: Literal["ok"]
    version: str


class Lab(Manifest):
    available: bool
    reason: str | None


class Startup(BaseModel):
    startup: Progress | None


class Labs(BaseModel):
    labs: list[Lab]
    # Only while Ringside is starting.
    startup: Progress | None = None


class Latest(BaseModel):
    run: Run | None
    age_s: float | None


@router.get("/health")
async def health(service: ServiceDep) -> Health:
    """200 once runs can be accepted."""
    service.scheduler.require_open()
    service.readiness.require(*service.catalogue)
    return Health(status="ok", version=checkout.version())


@router.get("/labs", response_model_exclude_unset=True)
async def list_labs(service: ServiceDep) -> Labs:
    """Each lab's manifest, and whether this host can run it."""
    service.readiness.refresh()
    labs = []
    for lab in service.catalogue:
        reason = service.readiness.reason(lab)
        labs.append(Lab(**dict(lab), available=reason is None, reason=reason))
    progress = service.readiness.startup
    return Labs(labs=labs, startup=progress) if progress else Labs(labs=labs)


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


@router.post("/runs", status_code=202, openapi_extra=BEARER)
async def create_run(service: ServiceDep, request: Request, body: RunRequest) -> AcceptedRun:
    """Queues a run, or joins an identical live one. `cancel_token` is never shown again."""
    given = credentials_of(request, service.settings)
    if body.priority:
        service.access.require_instructor(given)
    caller = service.access.caller(given)
    return service.scheduler.submit(
        body.lab, body.params, fresh=body.fresh, caller=caller, priority=body.priority
    )


@router.get("/runs/{id}")
async def get_run(service: ServiceDep, run_id: Id) -> Run:
    """The run as it stands."""
    return service.scheduler.get(run_id)


@router.post("/runs/{id}/cancel", openapi_extra=BEARER)
async def cancel_run(service: ServiceDep, request: Request, body: CancelRequest, run_id: Id) -> Run:
    """Withdraws one caller. The run ends when none remain, or on the instructor's word."""
    if body.cancel_token is not None:
        return await service.scheduler.cancel(run_id, body.cancel_token)
    given = credentials_of(request, service.settings)
    if not given.token and not given.login:
        message = "The body needs cancel_token."
        raise Refusal(422, "missing_field", message, field="cancel_token")
    service.access.require_instructor(given)
    return await service.scheduler.end(run_id)
