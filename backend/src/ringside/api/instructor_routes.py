"""The instructor's routes for a lecture: the queue, the predictions and the students."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Depends, Path, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from ringside.api.bodies import MoveRequest, PauseRequest, QuestionRequest, RemovalRequest
from ringside.api.credentials import SCHEME, credentials_of, site_url_of
from ringside.api.routers import ServiceDep, new_router
from ringside.catalogue.manifest import Params
from ringside.catalogue.vary import Variation
from ringside.classroom.export import export_csv
from ringside.runs import Status
from ringside.service import Service
from ringside.storage.roster import Student, remove_from_copies

NAMES_PER_RUN = 5
IN_A_COPY = (
    "A replaced database in the data folder cannot be changed, and may hold the name: delete it."
)
UNTIL_READ = "A backup is reading the database. The name is overwritten as soon as that ends."

CSV: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/csv": {"schema": {"type": "string"}}}}
}


class QueuedRun(BaseModel):
    id: str
    lab: str
    title: str
    params: Params
    vary: Variation | None
    status: Status
    position: int | None
    estimate_s: float | None
    priority: bool
    moved: bool
    shared: bool
    callers: int
    names: list[str]


class Queue(BaseModel):
    paused: bool
    slots: int
    students: int
    runs: list[QueuedRun]


class Tally(BaseModel):
    questions: dict[str, list[int]]


class Students(BaseModel):
    students: list[Student]


class Removed(BaseModel):
    removed: int
    # Only if a file of the data folder still holds their names: why, and what happens next.
    remains: str | None = None


async def require_instructor(service: ServiceDep, request: Request) -> None:
    service.access.require_instructor(credentials_of(request, service.settings))


router = new_router("/class", dependencies=[Depends(SCHEME), Depends(require_instructor)])


@router.get("/queue")
async def get_queue(service: ServiceDep) -> Queue:
    """The runs under way, then those that wait, in order."""
    return _queue(service)


@router.post("/pause")
async def pause_queue(service: ServiceDep, body: PauseRequest) -> Queue:
    """While paused, runs are accepted and wait. Only those with priority start."""
    service.scheduler.pause(paused=body.paused)
    return _queue(service)


@router.post("/runs/{id}/prioritise")
async def prioritise_run(service: ServiceDep, run_id: Annotated[str, Path(alias="id")]) -> Queue:
    """Gives a waiting run priority, as the instructor's own have. It starts even in a pause."""
    service.scheduler.prioritise(run_id)
    return _queue(service)


@router.post("/runs/{id}/move")
async def move_run(
    service: ServiceDep, run_id: Annotated[str, Path(alias="id")], body: MoveRequest
) -> Queue:
    """Puts a waiting run ahead of all that have no priority, or back. A pause still holds it."""
    service.scheduler.move(run_id, to_front=body.front)
    return _queue(service)


@router.get("/predictions")
async def get_predictions(service: ServiceDep) -> Tally:
    """For each question, how many students chose each option."""
    return Tally(questions=service.predictions.tally())


@router.post("/predictions/reset", status_code=204)
async def reset_predictions(service: ServiceDep, body: QuestionRequest) -> None:
    """Deletes the answers to one question, and lets everyone answer again."""
    service.predictions.reset(body.question)


@router.post("/predictions/reveal", status_code=204)
async def reveal_answer(service: ServiceDep, body: QuestionRequest) -> None:
    """Makes the predictions on one question final, as the room has seen its answer."""
    service.predictions.reveal(body.question)


@router.get("/students")
async def list_students(service: ServiceDep) -> Students:
    """Everyone who has joined."""
    return Students(students=service.roster.students())


@router.post("/students/remove", response_model_exclude_none=True)
async def remove_students(service: ServiceDep, body: RemovalRequest) -> Removed:
    """Deletes students, their predictions, and the ended runs that were theirs alone."""
    ids, removed = set(body.ids), 0
    students = [student for student in service.roster.students() if student.id in ids]
    for student in students:
        removed += service.roster.remove([student.id])
        await asyncio.sleep(0)
    service.scheduler.drop_removed()
    reached_copies = await asyncio.to_thread(remove_from_copies, service.store.path, students)
    remains = None if await service.sweeper.erase() else UNTIL_READ
    return Removed(removed=removed, remains=remains if reached_copies else IN_A_COPY)


@router.get("/export.csv", response_class=Response, responses=CSV)
async def export_runs(service: ServiceDep, request: Request) -> Response:
    """Who ran what, with a link to each run."""
    site_url = site_url_of(request, service.settings)

    async def lines() -> AsyncIterator[str]:
        for text in export_csv(service.roster, site_url):
            yield text
            await asyncio.sleep(0)

    return StreamingResponse(
        lines(), media_type="text/csv", headers=attachment("ringside-runs.csv")
    )


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _queue(service: Service) -> Queue:
    load = service.scheduler.load()
    runs = [
        QueuedRun(
            id=live.run.id,
            lab=live.run.lab,
            title=live.run.title,
            params=live.run.params,
            vary=live.run.vary,
            status="queued" if place else "running",
            position=place.position if place else None,
            estimate_s=place.estimate_s if place else None,
            priority=live.priority,
            moved=live.moved > 0,
            shared=live.run.shared,
            callers=live.people,
            names=service.roster.names_on(live.run.id, NAMES_PER_RUN),
        )
        for live, place in service.scheduler.live_runs()
    ]
    return Queue(paused=load.paused, slots=load.slots, students=service.roster.count(), runs=runs)
