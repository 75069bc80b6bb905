"""Students' drafts, hand-ins and marks, and what they have done that a task may ask for."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic import Field, TypeAdapter

from ringside.errors import Refusal
from ringside.runs import ApiModel, now
from ringside.storage.enrolment import unknown_student
from ringside.storage.store import Store

# An assignment's id, and a task's.
type Place = tuple[str, str]

# The first request that led to a success. A longer or shorter run of a preset counts too, and so
# does a check that passed before its race failed.
RUNS_DONE = """
SELECT student_id, json_remove(request, '$[1].duration_s'), min(asked_at), run_id
FROM callers JOIN runs INDEXED BY runs_by_outcome ON id = run_id
WHERE {whose} AND request IS NOT NULL
    AND iif(status = 'succeeded', NOT withdrawn, document ->> '$.check.passed')
GROUP BY 1, 2
"""
MARKS = """
SELECT student_id, assignment, task, points, comment, name, marked_at, work_at
FROM marks LEFT JOIN assistants ON id = assistant_id WHERE {whose}
"""


class Work(ApiModel):
    """What a student did for one task, and when."""

    at: datetime
    runs: list[str] = Field(default=[])
    text: str | None = None
    choice: int | None = None


class HandIn(ApiModel):
    receipt: str
    assignment: str
    at: datetime
    work: dict[str, Work]


class Draft(ApiModel):
    text: str = ""
    runs: list[str] = Field(default=[])
    # It rises with each save, so that a tab which missed one cannot write over it.
    version: int = 0


class Mark(ApiModel):
    points: float
    comment: str
    # The assistant's name. None for the instructor, and for an assistant who has been revoked.
    by: str | None
    at: datetime
    # The time of the work that was marked.
    work_at: datetime | None


@dataclass
class Record:
    """All that bears on one student's marks. `evidence` is by request key or question."""

    evidence: dict[str, Work] = field(default_factory=dict)
    drafts: dict[Place, Draft] = field(default_factory=dict)
    hand_ins: list[HandIn] = field(default_factory=list)
    marks: dict[Place, Mark] = field(default_factory=dict)


WORK = TypeAdapter(dict[str, Work])


class Coursework:
    """The queries on coursework."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def record_of(self, student_id: int | None) -> Record:
        return self._records("student_id = ?", student_id)[student_id or 0]

    def records(self) -> defaultdict[int, Record]:
        """Everyone's, by one pass over each table."""
        return self._records("student_id IS NOT NULL")

    def not_their_results(self, student_id: int, run_ids: Iterable[str]) -> list[str]:
        query = (
            "SELECT 1 FROM callers JOIN runs ON id = run_id"
            " WHERE run_id = ? AND student_id = ? AND status = 'succeeded'"
        )
        return [x for x in run_ids if not self._db.execute(query, (x, student_id)).fetchone()]

    def save_draft(self, student_id: int, place: Place, draft: Draft) -> None:
        self._write(
            "INSERT OR REPLACE INTO drafts SELECT id, ?, ?, ?, ?, ?, ? FROM students WHERE id = ?",
            (*place, draft.text, json.dumps(draft.runs), draft.version, _stamp(now()), student_id),
        )

    def hand_in(
        self, student_id: int, assignment: str, work: dict[str, Work], at: datetime
    ) -> HandIn:
        """It is on the disk when this returns, so not even a power cut can undo a receipt."""
        made = HandIn(receipt=secrets.token_hex(8), assignment=assignment, at=at, work=work)
        cited = [(made.receipt, run_id) for each in work.values() for run_id in each.runs]
        self._store.require_usable()
        with self._store.durable_transaction():
            if not self._db.execute(
                "INSERT INTO hand_ins SELECT ?, id, ?, ?, ? FROM students WHERE id = ?",
                (made.receipt, assignment, _stamp(at), WORK.dump_json(work).decode(), student_id),
            ).rowcount:
                raise unknown_student()
            query = "INSERT OR IGNORE INTO citations SELECT ?, id FROM runs WHERE id = ?"
            self._db.executemany(query, cited)
        return made

    def mark(self, student_id: int, place: Place, mark: Mark, assistant_id: int | None) -> None:
        times = (_stamp(mark.at), mark.work_at and _stamp(mark.work_at))
        self._write(
            "INSERT OR REPLACE INTO marks"
            " SELECT id, ?, ?, ?, ?, ?, ?, ? FROM students WHERE id = ?",
            (*place, mark.points, mark.comment, assistant_id, *times, student_id),
        )

    def unmark(self, student_id: int, place: Place) -> None:
        with self._store.transaction():
            query = "DELETE FROM marks WHERE student_id = ? AND assignment = ? AND task = ?"
            self._db.execute(query, (student_id, *place))

    def _write(self, query: str, values: Sequence[object]) -> None:
        self._store.require_usable()
        with self._store.transaction():
            if not self._db.execute(query, values).rowcount:
                raise unknown_student()

    def _records(self, whose: str, *values: int | None) -> defaultdict[int, Record]:
        def rows(query: str) -> Iterable[Any]:
            return self._db.execute(query.format(whose=whose), values)

        found = defaultdict[int, Record](Record)
        for who, key, at, run_id in rows(RUNS_DONE):
            found[who].evidence[key] = Work(at=at, runs=[run_id])
        votes = "SELECT student_id, question, made_at, choice FROM predictions WHERE {whose}"
        for who, question, at, choice in rows(votes):
            found[who].evidence[question] = Work(at=at, choice=choice)
        for who, assignment, task, text, runs, version, _ in rows(
            "SELECT * FROM drafts WHERE {whose}"
        ):
            draft = Draft(text=text, runs=json.loads(runs), version=version)
            found[who].drafts[assignment, task] = draft
        handed = "SELECT * FROM hand_ins WHERE {whose} ORDER BY rowid"
        for receipt, who, assignment, at, work in rows(handed):
            made = HandIn(receipt=receipt, assignment=assignment, at=at, work=json.loads(work))
            found[who].hand_ins.append(made)
        for who, assignment, task, *mark in rows(MARKS):
            found[who].marks[assignment, task] = Mark(
                **dict(zip(Mark.model_fields, mark, strict=True))
            )
        return found


def _stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat()


def stale(what: str) -> Refusal:
    return Refusal(
        409, "changed_elsewhere", f"{what} has been changed elsewhere since you loaded it."
    )
