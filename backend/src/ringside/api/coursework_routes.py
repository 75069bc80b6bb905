"""A student's own page: what is due, drafts, and handing in. No route takes a student's id."""

from datetime import datetime
from typing import Annotated

from fastapi import Path, Request
from pydantic import BaseModel

from ringside.api.bodies import Body
from ringside.api.class_bodies import DraftRequest, HandInRequest
from ringside.api.credentials import BEARER, credentials_of, site_url_of
from ringside.api.routers import ServiceDep, new_router
from ringside.catalogue.manifest import Params
from ringside.classroom import handing_in
from ringside.classroom.links import student_link
from ringside.classroom.plan import Plan
from ringside.classroom.standing import Marking, Standing, total
from ringside.config.assignments import Assignment, Kind, Question, Task
from ringside.runs import now
from ringside.service import Service
from ringside.storage.coursework import Coursework, Draft, Record, Work
from ringside.storage.enrolment import Enrolment
from ringside.storage.predictions import Vote

router = new_router("/me")

Id = Annotated[str, Path(alias="id")]


class Poll(BaseModel):
    id: str
    text: str
    options: list[str]
    # Only once the student has seen it, which makes their choice final.
    answer: int | None
    has_answer: bool


class MyTask(BaseModel):
    id: str
    kind: Kind
    title: str
    text: str
    points: float
    cites: int
    lab: str | None
    params: Params | None
    question: str | None
    poll: Poll | None
    exercise: str | None
    standing: Standing
    work: Work | None
    draft: Draft
    comment: str


class Receipt(BaseModel):
    receipt: str
    at: datetime
    late: bool
    tasks: list[str]


class MyAssignment(BaseModel):
    """Until it opens, it has no text and no tasks."""

    id: str
    title: str
    opens: datetime | None
    due: datetime
    is_open: bool
    points: float
    total: float | None
    text: str
    tasks: list[MyTask]
    receipts: list[Receipt]


class MyCourse(BaseModel):
    assignments: list[MyAssignment]
    polls: list[Poll]
    votes: dict[str, Vote]
    takes_code: bool


class PersonalLink(BaseModel):
    link: str


def _student(service: Service, request: Request) -> int:
    return service.access.require_student(credentials_of(request, service.settings))


def _poll(question: Question, votes: dict[str, Vote]) -> Poll:
    answer = question.answer_index if votes.get(question.id, Vote()).seen else None
    shown = question.model_dump(include={"id", "text", "options"})
    return Poll(**shown, answer=answer, has_answer=question.answer is not None)


def _task(
    plan: Plan,
    marking: Marking,
    record: Record,
    votes: dict[str, Vote],
    assignment: Assignment,
    task: Task,
) -> MyTask:
    place, question = (assignment.id, task.id), plan.question(task.question)
    return MyTask(
        **task.model_dump(exclude={"notes", "preset"}),
        params=plan.params_of(task) if task.kind == "run" else None,
        poll=_poll(question, votes) if question else None,
        standing=marking.standing(record, assignment, task),
        work=marking.work(record, assignment, task),
        draft=record.drafts.get(place, Draft()),
        comment=record.marks[place].comment if place in record.marks else "",
    )


@router.get("/course", openapi_extra=BEARER)
async def my_course(service: ServiceDep, request: Request) -> MyCourse:
    """The assignments, each with the student's work and marks, and the polls that are open."""
    student_id, plan = _student(service, request), service.plan
    service.roster.note_visit(student_id)
    record, marking = Coursework(service.store).record_of(student_id), Marking(plan)
    votes, assignments = service.predictions.of_student(student_id), []
    for each in plan.course.assignments:
        is_open = handing_in.is_open(each)
        tasks = [_task(plan, marking, record, votes, each, x) for x in each.tasks if is_open]
        assignments.append(
            MyAssignment(
                **each.model_dump(include={"id", "title", "opens", "due"}),
                is_open=is_open,
                points=each.points,
                total=total([task.standing for task in tasks], each, now()),
                text=each.text if is_open else "",
                tasks=tasks,
                receipts=[
                    Receipt(receipt=x.receipt, at=x.at, late=x.at > each.due, tasks=[*x.work])
                    for x in record.hand_ins
                    if x.assignment == each.id
                ],
            )
        )
    assigned = {task.question for each in plan.course.assignments for task in each.tasks}
    polls = [
        _poll(each, votes)
        for each in plan.course.questions
        if each.id not in assigned and (each.opens is None or each.opens <= now())
    ]
    takes_code = service.settings.code_from == "class"
    return MyCourse(assignments=assignments, polls=polls, votes=votes, takes_code=takes_code)


@router.post("/assignments/{id}/draft", openapi_extra=BEARER)
async def save_draft(service: ServiceDep, request: Request, name: Id, body: DraftRequest) -> Draft:
    """Saves a written answer, unless it has changed since the `version` that was loaded."""
    given = Draft(text=body.text, runs=body.runs, version=body.version)
    student_id, coursework = _student(service, request), Coursework(service.store)
    return handing_in.save_draft(coursework, service.plan, student_id, (name, body.task), given)


@router.post("/assignments/{id}/hand-in", openapi_extra=BEARER)
async def hand_in(service: ServiceDep, request: Request, name: Id, body: HandInRequest) -> Receipt:
    """Hands in the drafts, and all else that is done. Late work is taken too."""
    student_id, coursework = _student(service, request), Coursework(service.store)
    made = handing_in.hand_in(coursework, service.plan, student_id, name, body.versions)
    late = made.at > service.plan.assignment(name).due
    return Receipt(receipt=made.receipt, at=made.at, late=late, tasks=[*made.work])


@router.post("/link", openapi_extra=BEARER)
async def my_link(service: ServiceDep, request: Request, body: Body) -> PersonalLink:
    """The link that makes another device the same student."""
    token = Enrolment(service.store).link_token(_student(service, request))
    return PersonalLink(link=student_link(site_url_of(request, service.settings), token))
