"""The marks as a file for the gradebook that the roster came from, and the answers as another."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

from ringside.classroom.export import BYTE_ORDER_MARK, as_text, csv_lines
from ringside.classroom.plan import Plan
from ringside.classroom.standing import Marking, total
from ringside.runs import now
from ringside.storage.coursework import Coursework
from ringside.storage.enrolment import Enrolled, Enrolment, Gradebook
from ringside.storage.store import Store

NO_GRADEBOOK = Gradebook("list", ["Name", "Login"])
WARNINGS = {
    "to_mark": "answer(s) are not marked yet, and count for nothing.",
    "draft": "draft(s) were not handed in by the due time, and count for nothing.",
    "late": "task(s) were done late. No points are taken off for that.",
    "unknown": "student(s) are left out, as the gradebook's file did not have them. "
    "Import one that does, or merge each with their entry.",
}
ANSWERS = (
    "name",
    "login",
    "assignment",
    "task",
    "done_at_utc",
    "late",
    "points",
    "answer",
    "runs",
    "comment",
)


@dataclass(frozen=True)
class Grades:
    header: list[str]
    text: str
    rows: int
    # What the instructor should know before importing it.
    warnings: list[str]


def _never_a_formula(cell: str) -> str:
    """An id must reach the gradebook as it came, so this changes less than `as_text` does."""
    return as_text(cell) if re.match(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]", cell) else cell


def _identifying_cells(student: Enrolled, gradebook: Gradebook) -> list[str] | None:
    """None if the gradebook would not know them."""
    if gradebook.format == "list":
        return [as_text(student.name), _never_a_formula(student.login or "")]
    if not student.cells or not gradebook.knows(student):
        return None
    return [_never_a_formula(student.cells[column]) for column in gradebook.columns]


def export_grades(store: Store, plan: Plan) -> Grades:
    enrolment, records = Enrolment(store), Coursework(store).records()
    marking, at = Marking(plan), now()
    gradebook, assignments = enrolment.gradebook() or NO_GRADEBOOK, plan.course.assignments
    if gradebook.format == "list":
        gradebook = NO_GRADEBOOK
    header = [*gradebook.columns, *(_never_a_formula(each.title) for each in assignments)]
    rows, counts = [], Counter[str]()
    for student in enrolment.everyone():
        if (cells := _identifying_cells(student, gradebook)) is None:
            counts["unknown"] += 1
            continue
        for assignment in assignments:
            standings = [
                marking.standing(records[student.id], assignment, x) for x in assignment.tasks
            ]
            counts.update(x.state for x in standings if x.state != "draft" or at > assignment.due)
            counts["late"] += sum(each.late for each in standings)
            cells.append(_number(total(standings, assignment, at)))
        rows.append(cells)
    possible = ["Points Possible", *[""] * (len(gradebook.columns) - 1)]
    possible += [_number(each.points) for each in assignments]
    lines = csv_lines([possible, *rows] if gradebook.format == "canvas" else rows)
    warnings = [f"{counts[kind]} {words}" for kind, words in WARNINGS.items() if counts[kind]]
    return Grades(header, _heading(header) + lines, len(rows), warnings)


def _heading(header: list[str]) -> str:
    """Canvas reads the mark as part of the first heading. So that has no quotes, and no mark where
    Canvas compares it exactly."""
    text = io.StringIO()
    csv.writer(text).writerow(header)
    return ("" if header[0] == "LastName" else BYTE_ORDER_MARK) + text.getvalue()


def _number(points: float | None) -> str:
    return "" if points is None else f"{points:g}"


def export_answers(store: Store, plan: Plan, site_url: str) -> str:
    """A line for each task that a student has done."""
    records, marking = Coursework(store).records(), Marking(plan)
    tasks = [(each, task) for each in plan.course.assignments for task in each.tasks]
    rows: list[tuple[str, ...]] = [ANSWERS]
    for student in Enrolment(store).everyone():
        record = records[student.id]
        for assignment, task in tasks:
            if (work := marking.work(record, assignment, task)) is None:
                continue
            standing = marking.standing(record, assignment, task)
            mark = record.marks.get((assignment.id, task.id))
            answer = work.text or ("" if work.choice is None else f"option {work.choice + 1}")
            rows.append(
                (
                    *map(as_text, (student.name, student.login or "")),
                    *(assignment.id, task.id, f"{work.at:%Y-%m-%d %H:%M:%S}"),
                    *("yes" if standing.late else "no", _number(standing.points), as_text(answer)),
                    " ".join(f"{site_url}/run/?id={run_id}" for run_id in work.runs),
                    as_text(mark.comment if mark else ""),
                )
            )
    return BYTE_ORDER_MARK + csv_lines(rows)
