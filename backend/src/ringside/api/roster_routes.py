"""The instructor's routes for the course: its file, its roster, its assistants and its grades."""

import base64

from fastapi import Depends, Request, Response
from pydantic import BaseModel

from ringside.api.class_bodies import (
    AssistantRequest,
    LinkRequest,
    MergeRequest,
    RevokeRequest,
    RosterRequest,
)
from ringside.api.coursework_routes import PersonalLink
from ringside.api.credentials import SCHEME, site_url_of
from ringside.api.instructor_routes import CSV, attachment, require_instructor
from ringside.api.routers import ServiceDep, new_router
from ringside.classroom.export import BYTE_ORDER_MARK, as_text, csv_lines
from ringside.classroom.grades import export_answers, export_grades
from ringside.classroom.links import LinkedStudent, assistant_link, student_link, whole_roster
from ringside.classroom.names import clean_name
from ringside.classroom.roster_file import read_roster
from ringside.errors import Refusal
from ringside.storage.assistants import Assistant, Assistants
from ringside.storage.enrolment import Enrolment

router = new_router("/class", dependencies=[Depends(SCHEME), Depends(require_instructor)])


class OwnQuestion(BaseModel):
    id: str
    text: str
    options: list[str]
    answer: int | None
    lab: str | None
    preset: str


class CourseState(BaseModel):
    # Why the file, as it stands, is not in force.
    mistakes: list[str]
    warnings: list[str]
    questions: list[OwnQuestion]


class ImportedRoster(BaseModel):
    format: str
    added: int
    known: int
    absent: int
    students: list[LinkedStudent]


class AssistantList(BaseModel):
    assistants: list[Assistant]


class NewAssistant(Assistant):
    link: str


class GradesFile(BaseModel):
    text: str
    warnings: list[str]


@router.get("/course")
async def get_course(service: ServiceDep) -> CourseState:
    """The course's own polls with their answers, and what is wrong with its file."""
    return CourseState(
        mistakes=service.course_file.mistakes,
        warnings=service.course_file.warnings,
        questions=[
            OwnQuestion(**dict(each) | {"answer": each.answer_index})
            for each in service.plan.course.questions
        ],
    )


@router.post("/roster")
async def import_roster(
    service: ServiceDep, request: Request, body: RosterRequest
) -> ImportedRoster:
    """Adds the file's students, and updates those who are known. It removes nobody."""
    try:
        raw = base64.b64decode(body.file, validate=True)
    except ValueError:
        raise Refusal(422, "wrong_type", "file must be in base64.", field="file") from None
    (gradebook, entries), enrolment = read_roster(raw), Enrolment(service.store)
    counts = enrolment.enrol(gradebook, entries, service.plan.course.quotas.max_students)
    students = whole_roster(enrolment, site_url_of(request, service.settings))
    return ImportedRoster(format=gradebook.format, students=students, **vars(counts))


@router.get("/links.csv", response_class=Response, responses=CSV)
async def export_links(service: ServiceDep, request: Request) -> Response:
    """The roster's personal links, for a mail merge."""
    students = whole_roster(Enrolment(service.store), site_url_of(request, service.settings))
    rows = [(as_text(each.name), as_text(each.login or ""), each.link) for each in students]
    text = BYTE_ORDER_MARK + csv_lines([("name", "login", "link"), *rows])
    return Response(text, media_type="text/csv", headers=attachment("ringside-links.csv"))


@router.post("/students/link")
async def link_student(service: ServiceDep, request: Request, body: LinkRequest) -> PersonalLink:
    """A student's personal link. `replace` makes a new one, and signs their devices out."""
    token = Enrolment(service.store).link_token(body.student, replace=body.replace)
    return PersonalLink(link=student_link(site_url_of(request, service.settings), token))


@router.post("/students/merge", status_code=204)
async def merge_students(service: ServiceDep, body: MergeRequest) -> None:
    """Makes one student of two entries."""
    Enrolment(service.store).merge(body.keep, body.drop)


@router.get("/assistants")
async def list_assistants(service: ServiceDep) -> AssistantList:
    """Those whose links can mark work."""
    return AssistantList(assistants=Assistants(service.store).everyone())


@router.post("/assistants")
async def add_assistant(
    service: ServiceDep, request: Request, body: AssistantRequest
) -> NewAssistant:
    """The link is never shown again."""
    name = clean_name(body.name)
    made, token = Assistants(service.store).add(name)
    link = assistant_link(site_url_of(request, service.settings), token)
    return NewAssistant(id=made, name=name, link=link)


@router.post("/assistants/revoke", status_code=204)
async def revoke_assistant(service: ServiceDep, body: RevokeRequest) -> None:
    """Ends their link at once, and deletes their name. Their marks stay."""
    Assistants(service.store).revoke(body.id)
    await service.sweeper.erase()


@router.get("/grades")
async def get_grades(service: ServiceDep) -> GradesFile:
    """The CSV that the roster's gradebook imports, and what to know before importing it."""
    grades = export_grades(service.store, service.plan)
    return GradesFile(text=grades.text, warnings=grades.warnings)


@router.get("/answers.csv", response_class=Response, responses=CSV)
async def get_answers(service: ServiceDep, request: Request) -> Response:
    """A line for each task that a student has done."""
    text = export_answers(service.store, service.plan, site_url_of(request, service.settings))
    return Response(text, media_type="text/csv", headers=attachment("ringside-answers.csv"))
