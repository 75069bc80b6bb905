"""The course file's assignments and polls. classroom/plan.py checks how they fit together."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from ringside.config.table import Id, Markdown, Table, Title

type Kind = Literal["run", "prediction", "written", "code"]

MAX_POINTS = 1000
MAX_CITED_RUNS = 8


class Task(Table):
    id: Id
    kind: Kind
    points: float = Field(ge=0, le=MAX_POINTS)
    title: Title | None = None
    text: Markdown = ""
    # For those who mark it. No student gets them.
    notes: Markdown = ""
    # Each of these belongs to one kind.
    lab: str | None = None
    preset: str = "default"
    question: str | None = None
    exercise: str | None = None
    cites: int = Field(default=1, ge=0, le=MAX_CITED_RUNS)


class Assignment(Table):
    id: Id
    title: Title
    text: Markdown = ""
    opens: datetime | None = None
    due: datetime
    tasks: list[Task] = Field(min_length=1, max_length=50)

    @property
    def points(self) -> float:
        return round(sum(task.points for task in self.tasks), 2)


class Question(Table):
    id: Id
    text: Annotated[str, Field(min_length=1, max_length=500)]
    options: list[Title] = Field(min_length=2, max_length=16)
    # The right option's own text. A poll of opinions has none.
    answer: str | None = None
    opens: datetime | None = None
    # What the projector's "Measure it now" runs.
    lab: str | None = None
    preset: str = "default"

    @property
    def answer_index(self) -> int | None:
        return self.options.index(self.answer) if self.answer in self.options else None
