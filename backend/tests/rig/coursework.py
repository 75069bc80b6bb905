"""A course with one assignment on the trial lab, and what its people do with it."""

import base64
import csv
import io
from datetime import timedelta
from pathlib import Path

from rig.people import Instructor, Person
from ringside.runs import now

ROSTERS = Path(__file__).parents[1] / "rosters"
COURSE = """
[course]
title = "Systems"

[[course.questions]]
id = "who-wins"
text = "Who wins?"
options = ["Fast", "Slow"]
answer = "Fast"

[[course.assignments]]
id = "one"
title = "Homework 1"
text = "Read the chapter."
opens = {opens}
due = {due}
tasks = [
  {{ id = "run", kind = "run", lab = "trial", points = 1 }},
  {{ id = "guess", kind = "prediction", question = "who-wins", points = 0.5 }},
  {{ id = "why", kind = "written", text = "Why?", notes = "for-markers-only", points = 4 }},
]
"""


def course(opens_in_days: float = -2, due_in_days: float = 1) -> str:
    opens, due = ((now() + timedelta(days=x)).isoformat() for x in (opens_in_days, due_in_days))
    return COURSE.format(opens=opens, due=due)


def table(text: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


class Student(Person):
    def assignment(self) -> dict:
        return self.get("/me/course").raise_for_status().json()["assignments"][0]

    def task(self, name: str = "why") -> dict:
        return next(each for each in self.assignment()["tasks"] if each["id"] == name)

    def finish(self, **params) -> str:
        return self.backend.wait_for(self.submit(**params), "end")["id"]

    def draft(self, text: str, version: int = 0, runs=()):
        path = "/me/assignments/one/draft"
        return self.post(path, task="why", text=text, runs=list(runs), version=version)

    def hand_in(self, version: int = 0):
        return self.post("/me/assignments/one/hand-in", versions={"why": version})

    def answer(self, text: str, runs=()) -> dict:
        """Writes it, hands it in, and gives the receipt."""
        saved = self.draft(text, self.task()["draft"]["version"], runs).raise_for_status().json()
        return self.hand_in(saved["version"]).raise_for_status().json()


def by_link(backend, link: str) -> Student:
    return Student(backend, link.rpartition("=")[2])


class Teacher(Instructor):
    def upload(self, roster: str | bytes):
        """`roster` is a file's bytes, or the name of a sample."""
        raw = roster if isinstance(roster, bytes) else (ROSTERS / f"{roster}.csv").read_bytes()
        return self.post("/class/roster", file=base64.b64encode(raw).decode())

    def enrol(self, roster: str | bytes = "canvas") -> list[Student]:
        students = []
        for each in self.upload(roster).raise_for_status().json()["students"]:
            students.append(by_link(self.backend, each["link"]))
            students[-1].id = each["id"]
        return students

    def submission(self, student: Student, task: str = "why") -> dict:
        found = self.get(f"/class/submissions?assignment=one&task={task}").json()["submissions"]
        return next(each for each in found if each["student"] == student.id)

    def mark(self, student: Student, points, task="why", *, by: Person | None = None, **more):
        body = {"seen": self.submission(student, task)["seen"], "points": points} | more
        place = {"student": student.id, "assignment": "one", "task": task}
        return (by or self).post("/class/marks", **place, **body)

    def grades(self) -> list[list[str]]:
        return table(self.get("/class/grades").raise_for_status().json()["text"])
