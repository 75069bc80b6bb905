"""A run's events: as a stream, or on request for a client whose proxy holds streams back."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any, Literal, get_args

from fastapi import Header, Path, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from ringside.api.event_stream import EventStream
from ringside.api.routers import ServiceDep, new_router
from ringside.errors import Refusal, unknown_run
from ringside.output.lines import Sample
from ringside.runs import RunSummary, RunWarning
from ringside.service import Service
from ringside.storage.events import (
    Alone,
    End,
    Event,
    EventName,
    Links,
    Queued,
    Shared,
    Started,
    Waiting,
)

MAX_STREAMS = 5000
STREAMS_RETRY_AFTER_S = 5
# The page takes 45 s of silence for a lost stream, so no setting may delay a ping beyond this.
MAX_KEEPALIVE_S = 30

router = new_router()

RunId = Annotated[str, Path(alias="id")]

ONE_EVENT = {
    "type": "object",
    "required": ["id", "event", "data"],
    "properties": {
        "id": {"type": "string", "pattern": "^[0-9]+$"},
        "event": {"enum": list(get_args(EventName.__value__))},
        "data": {"type": "string", "contentMediaType": "application/json"},
    },
}
STREAM: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/event-stream": {"schema": ONE_EVENT}}},
    204: {"description": "The client already has the run's last event."},
}


class Named[Name, Data](BaseModel):
    id: int
    event: Name
    data: Data


type PolledEvent = (
    Named[Literal["queued"], Queued]
    | Named[Literal["shared"], Shared]
    | Named[Literal["alone"], Alone]
    | Named[Literal["started"], Started]
    | Named[Literal["waiting"], Waiting]
    | Named[Literal["sample"], Sample]
    | Named[Literal["warning"], RunWarning]
    | Named[Literal["summary"], RunSummary]
    | Named[Literal["links"], Links]
    | Named[Literal["end"], End]
)


class Polled(BaseModel):
    events: list[PolledEvent]


@router.get("/runs/{id}/events", response_class=Response, responses=STREAM)
async def stream_events(
    service: ServiceDep, run_id: RunId, last_event_id: Annotated[str, Header()] = ""
) -> Response:
    """The run's events, from the first or after `Last-Event-ID`, up to `end`."""
    after, has_all = _resume_point(service, run_id, last_event_id, "Last-Event-ID")
    if has_all:
        return Response(status_code=204)  # The one answer that stops a browser's retries.
    if service.journal.streams >= MAX_STREAMS:
        message = f"{MAX_STREAMS} streams are open already. Poll for the events instead."
        raise Refusal(503, "too_many_streams", message, retry_after_s=STREAMS_RETRY_AFTER_S)
    return EventStream(_chunks(service, run_id, after))


@router.get("/runs/{id}/poll", response_model=Polled)
async def poll_events(service: ServiceDep, run_id: RunId, after: str = "") -> Response:
    """The next events after the one with id `after`, at once. There may be none, or more."""
    events = service.journal.events_after(run_id, _resume_point(service, run_id, after, "after")[0])
    # As they were stored, like the stream's: the model would add today's defaults to an old run's.
    polled = [{"id": e.number, "event": e.name, "data": json.loads(e.json)} for e in events]
    return JSONResponse({"events": polled})


def _resume_point(service: Service, run_id: str, text: str, field: str) -> tuple[int, bool]:
    """The number in `text`, and whether it is that of the run's `end`."""
    status = service.store.status(run_id)
    if status is None:
        raise unknown_run()
    latest = service.store.last_event_number(run_id)
    if re.fullmatch(r"[0-9]{0,12}", text) and (number := int(text or 0)) <= latest:
        return number, number == latest and status not in ("queued", "running")
    message = f"{field} must be the id of one of this run's events, 1 to {latest}."
    raise Refusal(400, "unknown_event", message, field=field)


async def _chunks(service: Service, run_id: str, after: int) -> AsyncGenerator[bytes]:
    # A client that does not get this at once knows that a proxy is buffering.
    yield b": open\n\n"
    keepalive_s = min(service.settings.keepalive_s, MAX_KEEPALIVE_S)
    following = service.journal.batches(run_id, after, keepalive_s)
    async with aclosing(following) as batches:
        async for events in batches:
            yield "".join(map(_frame, events)).encode() or b": ping\n\n"


def _frame(event: Event) -> str:
    # Stored JSON has no line break in it.
    return f"id: {event.number}\nevent: {event.name}\ndata: {event.json}\n\n"
