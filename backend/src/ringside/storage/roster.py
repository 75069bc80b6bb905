"""The students of a class, and what each has asked for."""

import secrets
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Json

from ringside.catalogue.manifest import Params
from ringside.catalogue.vary import Variation
from ringside.errors import Refusal
from ringside.runs import Status, now
from ringside.storage.copies import in_each_copy
from ringside.storage.store import Store, hash_token

FULL_RETRY_AFTER_S = 600


class Student(BaseModel):
    id: int
    name: str
    joined_at: datetime
    runs: int
    login: str | None
    on_roster: bool
    # They have joined, opened their page, asked for a run or made a prediction.
    came: bool

    @property
    def identity(self) -> tuple[str, datetime]:
        """The same in each copy of the database, where an id may be someone else's."""
        return self.login or self.name, self.joined_at


class StudentRequest(BaseModel):
    """A run that a student asked for."""

    run_id: str
    asked_at: datetime
    lab: str
    params: Json[Params]
    vary: Json[Variation | None]
    status: Status
    shared: bool
    withdrew: bool


class Roster:
    """The queries on students. One that is only to read and delete needs no `max_students`."""

    def __init__(self, store: Store, max_students: int = 0) -> None:
        self._store = store
        self._db = store.db
        self.max_students = max_students

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM students").fetchone()[0])

    def students(self) -> list[Student]:
        rows = self._db.execute(
            "SELECT id, name, joined_at,"
            " (SELECT count(DISTINCT run_id) FROM callers WHERE student_id = students.id) AS runs,"
            " login, cells IS NOT NULL, came_at IS NOT NULL"
            " OR EXISTS (SELECT 1 FROM callers WHERE student_id = students.id)"
            " OR EXISTS (SELECT 1 FROM predictions WHERE student_id = students.id)"
            " FROM students ORDER BY id"
        )
        return [_from_row(Student, row) for row in rows]

    def names(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT id, name FROM students"))

    def requests_of(self, student_id: int) -> list[StudentRequest]:
        """Oldest first. A student with a run open in two tabs asked for it once."""
        rows = self._db.execute(
            "SELECT id, min(asked_at), document ->> 'lab', document -> 'params',"
            " coalesce(document -> 'vary', 'null'), status,"
            " document ->> 'shared', min(withdrawn) FROM callers JOIN runs ON id = run_id"
            " WHERE student_id = ? GROUP BY id ORDER BY 2",
            (student_id,),
        )
        return [_from_row(StudentRequest, row) for row in rows]

    def by_token(self, token: str) -> tuple[int, str] | None:
        """The student's id and name."""
        query = (
            "SELECT id, name FROM tokens JOIN students ON id = student_id"
            " WHERE tokens.token_hash = ?"
        )
        found: tuple[int, str] | None = self._db.execute(query, (hash_token(token),)).fetchone()
        return found

    def names_on(self, run_id: str, limit: int) -> list[str]:
        rows = self._db.execute(
            "SELECT name FROM callers JOIN students ON id = student_id"
            " WHERE run_id = ? AND NOT withdrawn GROUP BY id ORDER BY min(asked_at) LIMIT ?",
            (run_id, limit),
        )
        return [name for (name,) in rows]

    def join(self, name: str) -> tuple[int, str]:
        """A new student's id and token. Two people may have one name, so a name claims nothing."""
        token = secrets.token_urlsafe(32)
        return self._add(name, hash_token(token), None), token

    def by_login(self, login: str, *, listed: bool = False) -> int | None:
        """A roster's login matches in any case. With `listed`, no other does."""
        row = self._db.execute(
            "SELECT id FROM students WHERE login = :login COLLATE NOCASE"
            " AND (cells IS NOT NULL OR (login = :login AND NOT :listed))"
            " ORDER BY login = :login DESC",
            {"login": login, "listed": listed},
        ).fetchone()
        return int(row[0]) if row else None

    def sign_in(self, login: str) -> int:
        return self.by_login(login) or self._add(login, None, login)

    def note_visit(self, student_id: int) -> None:
        query = "SELECT 1 FROM students WHERE id = ? AND came_at IS NULL"
        if self._db.execute(query, (student_id,)).fetchone():
            with self._store.transaction():
                query = "UPDATE students SET came_at = ? WHERE id = ?"
                self._db.execute(query, (now().isoformat(), student_id))

    def remove(self, ids: Collection[int]) -> int:
        """Deletes the students, all their work, and the ended runs that were theirs alone.

        Their requests for live runs are withdrawn, which the scheduler then acts on.
        """
        removed = 0
        for student_id in ids:
            with self._store.transaction():
                run_ids = self._db.execute(
                    "DELETE FROM callers WHERE student_id = ? AND (SELECT status FROM runs"
                    " WHERE id = run_id) NOT IN ('queued', 'running') RETURNING run_id",
                    (student_id,),
                ).fetchall()
                self._db.executemany(
                    "DELETE FROM runs WHERE id = ?"
                    " AND NOT EXISTS (SELECT 1 FROM callers WHERE run_id = runs.id)",
                    run_ids,
                )
                query = "UPDATE callers SET withdrawn = 1 WHERE student_id = ?"
                self._db.execute(query, (student_id,))
                query = "DELETE FROM students WHERE id = ?"
                removed += self._db.execute(query, (student_id,)).rowcount
        return removed

    def _add(self, name: str, token_hash: str | None, login: str | None) -> int:
        self._store.require_usable()
        if self.count() >= self.max_students:
            message = "The class is full: ask your instructor to make room."
            raise Refusal(429, "class_full", message, retry_after_s=FULL_RETRY_AFTER_S)
        with self._store.transaction():
            cursor = self._db.execute(
                "INSERT INTO students (name, login, joined_at, came_at) VALUES (?1, ?2, ?3, ?3)",
                (name, login, now().isoformat()),
            )
            if token_hash:
                self._db.execute("INSERT INTO tokens VALUES (?, ?)", (token_hash, cursor.lastrowid))
        assert cursor.lastrowid
        return cursor.lastrowid


def remove_from_copies(database: Path, students: Collection[Student]) -> bool:
    """False if a replaced database could not be changed."""
    identities = {student.identity for student in students}

    def remove(copy: Store) -> None:
        roster = Roster(copy)
        roster.remove([each.id for each in roster.students() if each.identity in identities])

    return in_each_copy(database, remove)


def _from_row[T: BaseModel](model: type[T], row: tuple[object, ...]) -> T:
    return model.model_validate(dict(zip(model.model_fields, row, strict=True)))
