"""The routes of docs/api.md."""

import re
from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Path, Request, Response
from pydantic import BaseModel
from sse_starlette import EventSourceResponse, ServerSentEvent

from ringside import checkout
from ringside.api.bodies import CancelRequest, RunRequest, read_body
from ringside.api.refusals import RefusalBody
from ringside.errors import Refusal
from ringside.manifest import Manifest
from ringside.runs import AcceptedRun, Run
from ringside.service import Service

# A client that takes this long to accept one event is dropped. It can resume.
SEND_TIMEOUT_S = 30

RunId = Annotated[str, Path(alias="id")]

REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": RefusalBody, "description": "Refused. 429 carries Retry-After."},
    503: {"model": RefusalBody, "description": "Not now. Carries Retry-After."},
}
STREAM: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}},
    204: {"description": "The client already has the run's last event."},
}


class Health(BaseModel):
    status: Literal["ok"]
    version: str


class Lab(Manifest):
    available: bool
    reason: str | None


class Labs(BaseModel):
    labs: list[Lab]


def build_routes(service: Service) -> APIRouter:
    router = APIRouter(responses=REFUSALS)

    @router.get("/health")
    async def health() -> Health:
        """200 once runs can be accepted."""
        service.scheduler.require_open()
        service.readiness.require(*service.catalogue)
        return Health(status="ok", version=checkout.version())

    @router.get("/labs", response_model_exclude_unset=True)
    async def list_labs() -> Labs:
        """Each lab's manifest, and whether this host can run it."""
        service.readiness.refresh()
        labs = []
        for lab in service.catalogue:
            reason = service.readiness.reason(lab)
            labs.append(Lab(**dict(lab), available=reason is None, reason=reason))
        return Labs(labs=labs)

    @router.post("/runs", status_code=202, openapi_extra=RunRequest.openapi())
    async def create_run(request: Request) -> AcceptedRun:
        """Queues a run, or joins an identical live one. `cancel_token` is never shown again."""
        body = await read_body(request, RunRequest)
        return service.scheduler.submit(body.lab, body.params, fresh=body.fresh)

    @router.get("/runs/{id}")
    async def get_run(run_id: RunId) -> Run:
        """The run as it stands."""
        return service.scheduler.get(run_id)

    @router.get("/runs/{id}/events", response_class=Response, responses=STREAM)
    async def stream_events(
        run_id: RunId, last_event_id: Annotated[str, Header()] = ""
    ) -> Response:
        """The run's events, from the first or after `Last-Event-ID`, up to `end`."""
        run = service.scheduler.get(run_id)
        latest = service.store.last_event_number(run_id)
        after = _event_number(last_event_id, latest)
        if run.ended and after == latest:
            return Response(status_code=204)  # The one answer that stops a browser's retries.

        async def events() -> AsyncIterator[ServerSentEvent]:
            async for event in service.journal.follow(run_id, after):
                yield ServerSentEvent(event.json, event=event.name, id=str(event.number), sep="\n")

        return EventSourceResponse(
            events(), ping=service.settings.keepalive_s, sep="\n", send_timeout=SEND_TIMEOUT_S
        )

    @router.post("/runs/{id}/cancel", openapi_extra=CancelRequest.openapi())
    async def cancel_run(run_id: RunId, request: Request) -> Run:
        """Withdraws one caller. The run ends when none remain."""
        body = await read_body(request, CancelRequest)
        return await service.scheduler.cancel(run_id, body.cancel_token)

    return router


def _event_number(header: str, latest: int) -> int:
    if re.fullmatch(r"[0-9]{0,12}", header) and (number := int(header or 0)) <= latest:
        return number
    message = f"Last-Event-ID must be the id of one of this run's events, 1 to {latest}."
    raise Refusal(400, "unknown_event", message, field="Last-Event-ID")
