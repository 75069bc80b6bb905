"""Where a student stands on each task: what is done, what is late, and for how many points."""

from datetime import datetime
from typing import Literal

from ringside.classroom.plan import Plan
from ringside.config.assignments import Assignment, Task
from ringside.runs import ApiModel
from ringside.storage.coursework import Record, Work

type State = Literal["none", "draft", "to_mark", "marked"]


class Standing(ApiModel):
    state: State
    late: bool = False
    points: float | None = None


class Marking:
    """Applies the marking rules of one plan. No rule looks at what a run measured."""

    def __init__(self, plan: Plan) -> None:
        self._evidence = {
            (each.id, task.id): plan.evidence_for(task)
            for each in plan.course.assignments
            for task in each.tasks
        }

    def versions(self, record: Record, assignment: Assignment, task: Task) -> list[Work]:
        """Each different thing that was handed in for the task, oldest first."""
        handed = (x.work.get(task.id) for x in record.hand_ins if x.assignment == assignment.id)
        is_written = task.kind == "written"
        return list({x.at: x for x in handed if x and (x.text is not None) == is_written}.values())

    def work(self, record: Record, assignment: Assignment, task: Task) -> Work | None:
        """An answer counts once it is handed in. Anything else counts as soon as it is done."""
        versions = self.versions(record, assignment, task)
        if task.kind == "written":
            return versions[-1] if versions else None
        if versions:
            return min(versions, key=lambda each: each.at)
        return record.evidence.get(self._evidence[assignment.id, task.id] or "")

    def standing(self, record: Record, assignment: Assignment, task: Task) -> Standing:
        place = (assignment.id, task.id)
        work, mark = self.work(record, assignment, task), record.marks.get(place)
        late = work is not None and work.at > assignment.due
        is_new_answer = work and task.kind == "written" and (not mark or mark.work_at != work.at)
        if is_new_answer:
            return Standing(state="to_mark", late=late, points=mark.points if mark else None)
        if mark or work:
            return Standing(state="marked", late=late, points=mark.points if mark else task.points)
        draft = record.drafts.get(place)
        return Standing(state="draft" if draft and draft.text.strip() else "none")


def total(standings: list[Standing], assignment: Assignment, at: datetime) -> float | None:
    """None until there is a mark, or the due time has passed with nothing waiting for one."""
    points = [each.points for each in standings if each.points is not None]
    waits = any(each.state == "to_mark" for each in standings)
    return round(sum(points), 2) if points or (at > assignment.due and not waits) else None
