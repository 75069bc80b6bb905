"""The routes by which a reader's code is checked, and by which its author gets it back."""

from typing import Annotated, Literal

from fastapi import Depends, Path, Request
from pydantic import BaseModel

from ringside.api.bodies import SourceRequest
from ringside.api.credentials import AS_READER, BEARER, credentials_of
from ringside.api.refusals import Reason
from ringside.api.routers import ServiceDep, new_router
from ringside.catalogue.exercises import checked_source
from ringside.classroom.access import Credentials
from ringside.classroom.reader_code import code_refusal
from ringside.errors import Refusal
from ringside.logs import background
from ringside.runner.compiler import notes_in
from ringside.runs import AcceptedRun, CompilerNote
from ringside.service import Service
from ringside.storage.sources import Sources

router = new_router()

Id = Annotated[str, Path(alias="id")]


class OfferedExercise(BaseModel):
    id: str
    title: str
    page: str
    task: str
    hints: list[str]
    can_race: bool
    starter: str
    # The id of the caller's newest run of it.
    last_run: str | None


class OfferedExercises(BaseModel):
    exercises: list[OfferedExercise]
    reader_code: Literal["off", "owner", "class"]
    # Why the caller's code would be refused.
    refusal: Reason | None


class RunSource(BaseModel):
    source: str
    compiler_output: str
    notes: list[CompilerNote]
    # The end of what the program printed.
    output: str


def _refusal(service: Service, given: Credentials) -> Refusal | None:
    host, identity = service.readiness.host, service.access.identity(given)
    role = identity.role if identity else None
    if refusal := code_refusal(service.settings, role, host.warnings if host else []):
        return refusal
    return Refusal(403, "no_compiler", host.code_problem) if host and host.code_problem else None


async def require_trust(service: ServiceDep, request: Request) -> None:
    if refusal := _refusal(service, credentials_of(request, service.settings)):
        raise refusal


@router.get("/exercises", openapi_extra=BEARER)
async def list_exercises(service: ServiceDep, request: Request) -> OfferedExercises:
    """Each exercise with its starter, and whether the caller may run code here."""
    given, exercises = credentials_of(request, service.settings), service.exercises
    refusal, student_id = _refusal(service, given), service.access.find_student(given)
    latest = {}
    if service.access.is_instructor(given.token):
        latest = Sources(service.store).latest_runs(None)
    elif student_id:
        latest = Sources(service.store).latest_runs(student_id)
    if not refusal and service.readiness.host and service.scheduler.load().running == 0:
        # An editor has been opened. Its first check should not have to wait for the image.
        background(service.readiness.host.prepare_compiler(), "setting up the compiler")
    return OfferedExercises(
        exercises=[
            OfferedExercise(**dict(x), starter=exercises.starter(x), last_run=latest.get(x.id))
            for x in exercises.by_id.values()
        ],
        reader_code=service.settings.code_from,
        refusal=Reason(code=refusal.code, message=refusal.message, field=None) if refusal else None,
    )


@router.post(
    "/exercises/{id}/runs",
    status_code=202,
    openapi_extra=AS_READER,
    dependencies=[Depends(require_trust)],
)
async def check_exercise(
    service: ServiceDep, request: Request, exercise_id: Id, body: SourceRequest
) -> AcceptedRun:
    """Queues a run that compiles and checks the source. With `race`, one that passes is timed."""
    exercise = service.exercises.find(exercise_id)
    checked_source(body.source.encode())
    caller = service.access.caller(credentials_of(request, service.settings))
    return service.scheduler.submit_code(
        exercise, "race" if body.race else "check", body.source, caller
    )


@router.get("/runs/{id}/source", openapi_extra=BEARER)
async def get_source(service: ServiceDep, request: Request, run_id: Id) -> RunSource:
    """For its author and the instructor: an exercise's code, and what that and g++ printed."""
    given, source = credentials_of(request, service.settings), Sources(service.store).of_run(run_id)
    if source is None:
        raise Refusal(404, "no_source", "There is no source under this run's id.")
    is_author = source.student_id and source.student_id == service.access.find_student(given)
    if not (is_author or service.access.is_instructor(given.token)):
        message = "Only its author and the instructor may read this source."
        raise Refusal(403 if service.access.identity(given) else 401, "author_only", message)
    return RunSource(
        source=source.text,
        compiler_output=source.compiler_output,
        notes=notes_in(source.compiler_output),
        output=source.output,
    )
