"""The routes that a student uses: joining, and predicting."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from ringside.api.bodies import JoinRequest, PredictionRequest, read_body
from ringside.api.credentials import BEARER, credentials_of
from ringside.classroom.access import Identity
from ringside.classroom.guesses import CodeGate
from ringside.classroom.names import clean_name
from ringside.errors import Refusal
from ringside.service import Service


class ClassState(BaseModel):
    mode: Literal["open", "code", "proxy"]
    title: str | None
    paused: bool
    you: Identity | None


class Joined(BaseModel):
    token: str
    id: int
    name: str


def add_class_routes(router: APIRouter, service: Service) -> None:
    settings = service.settings
    gate = CodeGate(settings.class_code) if settings.class_code else None

    @router.get("/class", openapi_extra=BEARER)
    async def get_class(request: Request) -> ClassState:
        """How to take part here, and who the caller is taken for."""
        return ClassState(
            mode=settings.class_mode,
            title=settings.course.title,
            paused=service.scheduler.load().paused,
            you=service.access.identity(credentials_of(request, settings)),
        )

    @router.post("/class/join", openapi_extra=JoinRequest.openapi() | BEARER)
    async def join_class(request: Request) -> Joined:
        """Makes a new student. With the instructor's secret, the code is not checked."""
        body = await read_body(request, JoinRequest)
        name, given = clean_name(body.name), credentials_of(request, settings)
        if not service.access.is_instructor(given.token):
            if gate is None:
                raise Refusal(409, "no_class_code", "This host has no class code to join with.")
            await gate.require(body.code, given.network, request.is_disconnected)
        student_id, token = service.roster.join(name)
        return Joined(token=token, id=student_id, name=name)

    @router.post(
        "/class/predictions", status_code=204, openapi_extra=PredictionRequest.openapi() | BEARER
    )
    async def predict(request: Request) -> None:
        """Records a student's answer to a question, in place of any earlier one."""
        body = await read_body(request, PredictionRequest)
        student_id = service.access.require_student(credentials_of(request, settings))
        service.predictions.record(student_id, body.question, body.choice)
