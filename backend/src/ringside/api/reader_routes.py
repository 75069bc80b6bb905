"""The routes by which a person finds what is theirs: their runs, and their predictions."""

import re

from fastapi import Request
from pydantic import BaseModel

from ringside.api.bodies import QuestionRequest
from ringside.api.credentials import AS_READER, BEARER, credentials_of
from ringside.api.routers import ServiceDep, new_router
from ringside.errors import Refusal
from ringside.storage.history import RunList, runs_of
from ringside.storage.predictions import Vote

DEFAULT_PAGE, MAX_PAGE = 20, 100

router = new_router()


class Votes(BaseModel):
    questions: dict[str, Vote]


@router.get("/runs", openapi_extra=AS_READER)
async def list_runs(
    service: ServiceDep, request: Request, limit: str = "", before: str = ""
) -> RunList:
    """The caller's own runs, newest first. `before` is the `next` of the page before."""
    if not re.fullmatch(r"[0-9]{0,3}", limit) or not 1 <= int(limit or DEFAULT_PAGE) <= MAX_PAGE:
        message = f"limit must be a whole number from 1 to {MAX_PAGE}."
        raise Refusal(422, "out_of_range", message, field="limit")
    if not re.fullmatch(r"[0-9]{0,15}", before):
        raise Refusal(422, "out_of_range", "before must be a page's `next`.", field="before")
    person = service.access.person(credentials_of(request, service.settings))
    return runs_of(
        service.store, person, int(limit or DEFAULT_PAGE), int(before) if before else None
    )


@router.get("/me/predictions", openapi_extra=BEARER)
async def own_predictions(service: ServiceDep, request: Request) -> Votes:
    """The student's choice on each question, and whether they have seen its answer."""
    student_id = service.access.known_student(credentials_of(request, service.settings))
    return Votes(questions=service.predictions.of_student(student_id) if student_id else {})


@router.post("/me/predictions/seen", status_code=204, openapi_extra=BEARER)
async def answer_seen(service: ServiceDep, request: Request, body: QuestionRequest) -> None:
    """Records that the student has seen a question's answer, which makes their choice final."""
    student_id = service.access.require_student(credentials_of(request, service.settings))
    service.predictions.mark_seen(student_id, body.question)
