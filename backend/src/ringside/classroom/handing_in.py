"""A student's drafts and hand-ins. Nothing here waits, so no two requests interleave."""

from collections.abc import Mapping

from ringside.classroom.plan import Plan
from ringside.classroom.standing import Marking
from ringside.config.assignments import Assignment
from ringside.errors import Refusal
from ringside.runs import now
from ringside.storage.coursework import Coursework, Draft, HandIn, Work, stale

MAX_HAND_INS = 50


def is_open(assignment: Assignment) -> bool:
    return assignment.opens is None or assignment.opens <= now()


def _open_assignment(plan: Plan, name: str) -> Assignment:
    if not is_open(assignment := plan.assignment(name)):
        raise Refusal(409, "not_open", "This assignment has not opened yet.")
    return assignment


def save_draft(
    coursework: Coursework, plan: Plan, student_id: int, place: tuple[str, str], given: Draft
) -> Draft:
    """`given` has the version that its author started from."""
    _open_assignment(plan, place[0])
    if plan.task(*place).kind != "written":
        raise Refusal(422, "not_written", "This task takes no written answer.", field="task")
    stored = coursework.record_of(student_id).drafts.get(place, Draft())
    runs = list(dict.fromkeys(given.runs))
    # The same request again, after an answer that was lost, changes nothing.
    if (given.text, runs) == (stored.text, stored.runs):
        return stored
    if given.version != stored.version:
        raise stale("This answer")
    if coursework.not_their_results(student_id, set(runs) - set(stored.runs)):
        message = "An answer can cite only your own runs, once they have finished."
        raise Refusal(422, "not_your_run", message, field="runs")
    draft = Draft(text=given.text, runs=runs, version=stored.version + 1)
    coursework.save_draft(student_id, place, draft)
    return draft


def hand_in(
    coursework: Coursework, plan: Plan, student_id: int, name: str, versions: Mapping[str, int]
) -> HandIn:
    """`versions` are those of the drafts on the student's screen.

    Work that has not changed keeps its receipt.
    """
    assignment, record = _open_assignment(plan, name), coursework.record_of(student_id)
    marking, at, work = Marking(plan), now(), {}
    for task in assignment.tasks:
        done = marking.work(record, assignment, task)
        if task.kind == "written":
            draft = record.drafts.get((name, task.id), Draft())
            if versions.get(task.id, 0) != draft.version:
                raise stale(f"The answer to “{task.title}”")
            is_same = done and (done.text, done.runs) == (draft.text, draft.runs)
            if draft.text.strip() and not is_same:
                done = Work(at=at, text=draft.text, runs=draft.runs)
        if done:
            work[task.id] = done
    earlier = [each for each in record.hand_ins if each.assignment == name]
    if earlier and earlier[-1].work == work:
        return earlier[-1]
    if not work:
        raise Refusal(422, "nothing_done", "There is nothing to hand in yet.")
    if len(earlier) >= MAX_HAND_INS:
        message = f"You have handed this in {MAX_HAND_INS} times, and the last one stands."
        raise Refusal(409, "too_many_hand_ins", message)
    return coursework.hand_in(student_id, name, work, at)
