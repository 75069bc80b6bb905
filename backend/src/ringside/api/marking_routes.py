"""The routes for the instructor and the assistants: who is done, and marking."""

from datetime import datetime

from fastapi import Depends, Request
from pydantic import BaseModel

from ringside.api.class_bodies import MarkRequest
from ringside.api.credentials import SCHEME, credentials_of
from ringside.api.routers import ServiceDep, new_router
from ringside.classroom.standing import Marking, Standing, total
from ringside.config.assignments import Assignment, Kind, Task
from ringside.errors import Refusal
from ringside.runs import now
from ringside.storage.coursework import Coursework, Mark, Record, Work, stale
from ringside.storage.enrolment import unknown_student


class GridTask(BaseModel):
    id: str
    kind: Kind
    title: str
    text: str
    notes: str
    points: float
    cites: int


class GridAssignment(BaseModel):
    id: str
    title: str
    due: datetime
    points: float
    tasks: list[GridTask]


class GridResult(BaseModel):
    """One student's, on one assignment. `tasks` are in that assignment's order."""

    tasks: list[Standing]
    total: float | None
    receipts: list[str]


class GridStudent(BaseModel):
    id: int
    name: str
    login: str | None
    came: bool
    assignments: list[GridResult]


class Grid(BaseModel):
    assignments: list[GridAssignment]
    students: list[GridStudent]


class Submission(BaseModel):
    student: int
    name: str
    standing: Standing
    work: Work | None
    # The answers that were handed in before this one.
    earlier: list[Work]
    mark: Mark | None
    # Changes with the work and with its mark.
    seen: str


class Submissions(BaseModel):
    submissions: list[Submission]


async def require_staff(service: ServiceDep, request: Request) -> None:
    service.access.require_staff(credentials_of(request, service.settings))


router = new_router("/class", dependencies=[Depends(SCHEME), Depends(require_staff)])


@router.get("/grid")
async def get_grid(service: ServiceDep) -> Grid:
    """Every student against every task, with those who never came."""
    assignments, marking, at = service.plan.course.assignments, Marking(service.plan), now()
    records = Coursework(service.store).records()

    def result(record: Record, assignment: Assignment) -> GridResult:
        tasks = [marking.standing(record, assignment, task) for task in assignment.tasks]
        receipts = [each.receipt for each in record.hand_ins if each.assignment == assignment.id]
        return GridResult(tasks=tasks, total=total(tasks, assignment, at), receipts=receipts)

    return Grid(
        assignments=[GridAssignment(**x.model_dump(), points=x.points) for x in assignments],
        students=[
            GridStudent(
                **dict(x), assignments=[result(records[x.id], each) for each in assignments]
            )
            for x in service.roster.students()
        ],
    )


def _submission(
    marking: Marking, record: Record, who: tuple[int, str], assignment: Assignment, task: Task
) -> Submission:
    work, mark = marking.work(record, assignment, task), record.marks.get((assignment.id, task.id))
    return Submission(
        student=who[0],
        name=who[1],
        standing=marking.standing(record, assignment, task),
        work=work,
        earlier=marking.versions(record, assignment, task)[:-1] if task.kind == "written" else [],
        mark=mark,
        seen="/".join(str(each.at.timestamp()) if each else "" for each in (work, mark)),
    )


@router.get("/submissions")
async def list_submissions(
    service: ServiceDep, assignment: str = "", task: str = ""
) -> Submissions:
    """Each student's work on one task. A draft is its author's alone until it is handed in."""
    found = (service.plan.assignment(assignment), service.plan.task(assignment, task))
    records, marking = Coursework(service.store).records(), Marking(service.plan)
    names = service.roster.names().items()
    return Submissions(submissions=[_submission(marking, records[x[0]], x, *found) for x in names])


@router.post("/marks")
async def set_mark(service: ServiceDep, request: Request, body: MarkRequest) -> Submission:
    """Marks an answer, or overrides any other task's mark."""
    place, coursework, marking = (
        (body.assignment, body.task),
        Coursework(service.store),
        Marking(service.plan),
    )
    assignment, task = service.plan.assignment(body.assignment), service.plan.task(*place)
    if (name := service.roster.names().get(body.student)) is None:
        raise unknown_student()

    def as_it_stands() -> Submission:
        record = coursework.record_of(body.student)
        return _submission(marking, record, (body.student, name), assignment, task)

    if (before := as_it_stands()).seen != body.seen:
        raise stale("This answer, or its mark,")
    if body.points is None:
        coursework.unmark(body.student, place)
        return as_it_stands()
    if body.points > task.points:
        message = f"This task has at most {task.points:g} points."
        raise Refusal(422, "out_of_range", message, field="points")
    work_at = before.work.at if before.work else None
    mark = Mark(
        points=round(body.points, 2), comment=body.comment, by=None, at=now(), work_at=work_at
    )
    assistant = service.access.assistant(credentials_of(request, service.settings))
    coursework.mark(body.student, place, mark, assistant.id if assistant else None)
    return as_it_stands()
