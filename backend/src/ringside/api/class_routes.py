"""The routes that a student uses: joining, and predicting."""

from fastapi import Request
from pydantic import BaseModel

from ringside.api.bodies import JoinRequest, PredictionRequest
from ringside.api.credentials import BEARER, credentials_of
from ringside.api.routers import ServiceDep, new_router
from ringside.classroom.access import Identity
from ringside.classroom.names import clean_name
from ringside.config.settings import ClassMode
from ringside.errors import Refusal

router = new_router()


class ClassState(BaseModel):
    mode: ClassMode
    title: str | None
    description: str
    # Where students reach the site, if the operator has said.
    public_url: str | None
    paused: bool
    you: Identity | None


class Joined(BaseModel):
    token: str
    id: int
    name: str


@router.get("/class", openapi_extra=BEARER)
async def get_class(service: ServiceDep, request: Request) -> ClassState:
    """How to take part here, and who the caller is taken for."""
    return ClassState(
        mode=service.settings.class_mode,
        title=service.plan.course.title,
        description=service.plan.course.description,
        public_url=service.settings.public_url,
        paused=service.scheduler.load().paused,
        you=service.access.identity(credentials_of(request, service.settings)),
    )


@router.post("/class/join", openapi_extra=BEARER)
async def join_class(service: ServiceDep, request: Request, body: JoinRequest) -> Joined:
    """Makes a new student. With the instructor's secret, the code is not checked."""
    name, given = clean_name(body.name), credentials_of(request, service.settings)
    if not service.access.is_instructor(given.token):
        if (gate := service.access.code_gate) is None:
            raise Refusal(409, "no_class_code", "This host has no class code to join with.")
        await gate.require(body.code, given.network, request.is_disconnected)
    student_id, token = service.roster.join(name)
    return Joined(token=token, id=student_id, name=name)


@router.post("/class/predictions", status_code=204, openapi_extra=BEARER)
async def predict(service: ServiceDep, request: Request, body: PredictionRequest) -> None:
    """Records a student's answer to a question, which may change until they see the right one."""
    student_id = service.access.require_student(credentials_of(request, service.settings))
    if (own := service.plan.question(body.question)) and body.choice >= len(own.options):
        raise Refusal(422, "out_of_range", "This question has no such option.", field="choice")
    service.predictions.record(student_id, body.question, body.choice)
