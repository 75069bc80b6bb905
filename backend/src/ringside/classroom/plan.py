"""A course as it is taught: its labs, its assignments with their times fixed, and its polls."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from ringside.catalogue.exercises import Exercises
from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import Params
from ringside.classroom.offer import DURATION, Offers, offers
from ringside.config.assignments import Assignment, Question, Task
from ringside.config.course import Course
from ringside.config.file import Where
from ringside.config.mistakes import Mistake, Mistakes
from ringside.config.wording import unknown
from ringside.errors import Refusal
from ringside.runs import exercise_key

# The id of a Predict box on the site, which the instructor's page shows.
SITE_QUESTION = re.compile(r"q-[0-9a-f]{16}")
# By kind: the key that a task must have, and those that it may.
KEYS = {
    "run": ("lab", "preset"),
    "prediction": ("question",),
    "written": ("text", "cites"),
    "code": ("exercise",),
}
FOR_ANY_KIND = {"id", "kind", "points", "title", "text", "notes"}


@dataclass(frozen=True)
class Plan:
    """In its `course`, every time has a zone and every task a title."""

    course: Course
    offers: Offers

    def assignment(self, name: str) -> Assignment:
        for each in self.course.assignments:
            if each.id == name:
                return each
        raise Refusal(404, "unknown_assignment", "The course has no such assignment.")

    def task(self, assignment: str, name: str) -> Task:
        for each in self.assignment(assignment).tasks:
            if each.id == name:
                return each
        raise Refusal(404, "unknown_task", "This assignment has no such task.", field="task")

    def question(self, name: str | None) -> Question | None:
        return next((each for each in self.course.questions if each.id == name), None)

    def params_of(self, task: Task) -> Params:
        lab = self.offers.course.find(str(task.lab))
        given = next((each.params for each in lab.presets if each.id == task.preset), {})
        return lab.effective(lab.with_defaults(given))

    def evidence_for(self, task: Task) -> str | None:
        """Under what `Coursework.evidence` files the thing that completes this task."""
        if task.kind == "run":
            params = {k: v for k, v in self.params_of(task).items() if k != DURATION}
            return json.dumps([task.lab, params], sort_keys=True, separators=(",", ":"))
        return exercise_key(task.exercise) if task.exercise else task.question


def make_plan(
    catalogue: Catalogue, exercises: Exercises, course: Course, *, in_class: bool
) -> tuple[Plan, Mistakes]:
    """The plan is only to be used if there is no mistake."""
    mistakes = Mistakes()
    on_offer = offers(catalogue, course, mistakes, in_class=in_class)
    check = _Checker(course, on_offer.course, exercises, mistakes)
    check.unique(("course", "assignments"), course.assignments, "id", "title")
    check.unique(("course", "questions"), course.questions, "id")
    settled = {
        "assignments": [
            check.assignment(("course", "assignments", n), each)
            for n, each in enumerate(course.assignments)
        ],
        "questions": [
            check.question(("course", "questions", n), each)
            for n, each in enumerate(course.questions)
        ],
    }
    return Plan(course.model_copy(update=settled), on_offer), mistakes


@dataclass(frozen=True)
class _Checker:
    course: Course
    labs: Catalogue
    exercises: Exercises
    mistakes: Mistakes

    def note(self, where: Where, message: str) -> None:
        self.mistakes.append(Mistake(where, message))

    def unique(self, where: Where, tables: Iterable[object], *keys: str) -> None:
        seen = set()
        for n, table in enumerate(tables):
            for key in keys:
                if (key, value := getattr(table, key)) in seen:
                    self.note((*where, n, key), f"an earlier one has this {key}. Change it.")
                seen.add((key, value))

    def assignment(self, where: Where, given: Assignment) -> Assignment:
        opens, due = (self._zoned((*where, key), getattr(given, key)) for key in ("opens", "due"))
        if opens and due and due <= opens:
            self.note((*where, "due"), "it should be later than opens.")
        self.unique((*where, "tasks"), given.tasks, "id")
        tasks = []
        for n, task in enumerate(given.tasks):
            with self.mistakes.noted():
                title = self._default_title((*where, "tasks", n), task)
                tasks.append(task.model_copy(update={"title": task.title or title}))
        return given.model_copy(update={"opens": opens, "due": due, "tasks": tasks})

    def question(self, where: Where, given: Question) -> Question:
        if given.answer is not None and given.answer_index is None:
            self.note((*where, "answer"), "it should be one of the options, word for word.")
        if given.lab:
            with self.mistakes.noted():
                self._preset_title(where, given.lab, given.preset)
        return given.model_copy(update={"opens": self._zoned((*where, "opens"), given.opens)})

    def _zoned(self, where: Where, time: datetime | None) -> datetime | None:
        if time is None or time.tzinfo:
            return time
        if self.course.timezone is None:
            fix = (
                'Set timezone = "Europe/Berlin" under [course], or end it with +01:00 or the like.'
            )
            self.note(where, f"this time has no zone. {fix}")
            return None
        zoned = time.replace(tzinfo=ZoneInfo(self.course.timezone))
        if zoned.utcoffset() != zoned.replace(fold=1).utcoffset():
            self.note(where, "the clocks change at this time. End it with +01:00 or the like.")
        return zoned

    def _default_title(self, where: Where, task: Task) -> str:
        """Raises a Mistake if the task does not fit its kind."""
        needed, *_ = own = KEYS[task.kind]
        for key in sorted(task.model_fields_set - FOR_ANY_KIND - {*own}):
            self.note((*where, key), f'a task of the kind "{task.kind}" has no {key}. Remove it.')
        if not (name := getattr(task, needed)):
            raise Mistake(
                (*where, needed), f'a task of the kind "{task.kind}" needs it, so add it.'
            )
        if task.kind == "run":
            return f"Run {self._preset_title(where, name, task.preset)}"
        if task.kind == "code":
            _require((*where, needed), "exercise", name, self.exercises.by_id)
            return self.exercises.by_id[name].title
        if task.kind == "prediction" and not SITE_QUESTION.fullmatch(name):
            _require((*where, needed), "question", name, [q.id for q in self.course.questions])
        return "Predict" if task.kind == "prediction" else "Explain"

    def _preset_title(self, where: Where, lab_id: str, preset: str) -> str:
        _require((*where, "lab"), "lab on offer", lab_id, [lab.id for lab in self.labs])
        lab = self.labs.find(lab_id)
        titles = {"default": "Defaults"} | {each.id: each.title for each in lab.presets}
        _require((*where, "preset"), "preset on offer", preset, titles)
        return f"“{lab.title}”: {titles[preset]}"


def _require(where: Where, kind: str, name: str, known: Iterable[str]) -> None:
    if name not in (names := list(known)):
        raise Mistake(where, unknown(kind, name, names), name)
