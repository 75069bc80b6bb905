"""The roster that the instructor imports, each student's personal link, and merging two entries."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from ringside.errors import Refusal, clip
from ringside.runs import now
from ringside.storage.store import Store, hash_token

# Where both entries have a row, that of the one who is kept stands.
OWNED = (
    "callers",
    "sources",
    "tokens",
    "predictions",
    "answers_seen",
    "drafts",
    "hand_ins",
    "marks",
)
JOIN_DRAFTS = """
UPDATE drafts SET text = trim(drafts.text || char(10, 10) || other.text, char(10)),
    version = drafts.version + other.version
FROM drafts AS other
WHERE drafts.student_id = :keep AND other.student_id = :drop AND other.text != drafts.text
    AND (other.assignment, other.task) = (drafts.assignment, drafts.task)
"""


@dataclass(frozen=True)
class Gradebook:
    """Where the roster came from, and its identifying columns."""

    format: str
    columns: list[str]

    def knows(self, student: "Enrolled") -> bool:
        return (student.cells or {}).keys() >= set(self.columns)


@dataclass(frozen=True)
class Entry:
    """A student in a roster's file. `key` is the gradebook's own id."""

    line: int
    name: str
    login: str | None
    key: str | None
    cells: dict[str, str]


@dataclass(frozen=True)
class Enrolled:
    id: int
    name: str
    login: str | None
    link_token: str | None
    # None for a student who is in no imported file.
    cells: dict[str, str] | None


@dataclass(frozen=True)
class Imported:
    added: int
    known: int
    # On the roster from an earlier file, and not in this one. They are kept.
    absent: int


def unknown_student() -> Refusal:
    return Refusal(404, "unknown_student", "There is no such student. They may have been removed.")


class Enrolment:
    """The queries on the roster."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def gradebook(self) -> Gradebook | None:
        row = self._db.execute("SELECT format, columns FROM gradebook").fetchone()
        return Gradebook(row[0], json.loads(row[1])) if row else None

    def everyone(self) -> list[Enrolled]:
        rows = self._db.execute(
            "SELECT id, name, login, link_token, cells FROM students ORDER BY id"
        )
        return [
            Enrolled(n, name, login, link, json.loads(cells or "null"))
            for n, name, login, link, cells in rows
        ]

    def enrol(self, gradebook: Gradebook, entries: Sequence[Entry], most: int) -> Imported:
        """Adds or updates them all, or changes nothing."""
        self._store.require_usable()
        with self._store.transaction():
            matches = [self._match(entry) for entry in entries]
            known = [each for each in matches if each]
            if len(set(known)) < len(known):
                raise _conflict(
                    entries[next(n for n, x in enumerate(matches) if x and matches.count(x) > 1)]
                )
            for entry, student_id in zip(entries, matches, strict=True):
                self._update(student_id or self._add(entry), entry)
            self._adopt(gradebook)
            count, listed = self._db.execute(
                "SELECT count(*), count(cells) FROM students"
            ).fetchone()
            if count > most:
                message = f"That would make {count} students, and max_students is {most}."
                raise Refusal(422, "bad_roster", message, field="file")
        return Imported(len(entries) - len(known), len(known), listed - len(entries))

    def link_token(self, student_id: int, *, replace: bool = False) -> str:
        """Made when it is first asked for. Replacing it signs the student out of every device."""
        with self._store.transaction():
            if replace:
                self._db.execute("DELETE FROM tokens WHERE student_id = ?", (student_id,))
                query = "UPDATE students SET link_token = NULL WHERE id = ?"
                self._db.execute(query, (student_id,))
            return self._link_token(student_id)

    def merge(self, keep: int, drop: int) -> None:
        """Gives one student all that the other has, browsers included, and deletes the other."""
        ids = {"keep": keep, "drop": drop}
        with self._store.transaction():
            query = (
                "SELECT name, login, gradebook_key, cells, listed_login, link_token"
                " FROM students WHERE id = ?"
            )
            kept, dropped = (self._db.execute(query, (each,)).fetchone() for each in (keep, drop))
            if kept is None or dropped is None:
                raise unknown_student()
            if keep == drop or (kept[3] and dropped[3]):
                message = "Choose two entries, of which at most one is on the roster."
                raise Refusal(409, "cannot_merge", message)
            self._db.execute(JOIN_DRAFTS, ids)
            for table in OWNED:
                query = f"UPDATE OR IGNORE {table} SET student_id = :keep WHERE student_id = :drop"
                self._db.execute(query, ids)
            self._db.execute("DELETE FROM students WHERE id = :drop", ids)
            # The roster's name and link stand. A login that the proxy has sent is the true one.
            first, second = (dropped, kept) if dropped[3] else (kept, dropped)
            login = (second[1] if first[3] else None) or first[1] or second[1]
            self._db.execute(
                "UPDATE students SET name = ?, login = ?, gradebook_key = ?, cells = ?,"
                " listed_login = ?, link_token = ?, came_at = coalesce(came_at, ?) WHERE id = ?",
                (first[0], login, *first[2:5], first[5] or second[5], now().isoformat(), keep),
            )

    def _adopt(self, gradebook: Gradebook) -> None:
        """Unless that would cost the class its gradebook, for a few names added by hand."""
        if (earlier := self.gradebook()) and earlier.format != "list":
            students = self.everyone()
            served = 0 if gradebook.format == "list" else sum(map(gradebook.knows, students))
            if served < sum(map(earlier.knows, students)):
                return
        self._db.execute("DELETE FROM gradebook")
        given = (gradebook.format, json.dumps(gradebook.columns))
        self._db.execute("INSERT INTO gradebook VALUES (?, ?)", given)

    def _match(self, entry: Entry) -> int | None:
        rows = self._db.execute(
            "SELECT id FROM students WHERE gradebook_key = :key"
            " UNION SELECT id FROM students WHERE login = :login COLLATE NOCASE"
            " UNION SELECT id FROM students WHERE listed_login = :login COLLATE NOCASE",
            {"key": entry.key, "login": entry.login},
        ).fetchall()
        if len(rows) > 1:
            raise _conflict(entry)
        return int(rows[0][0]) if rows else None

    def _add(self, entry: Entry) -> int:
        query = "INSERT INTO students (name, joined_at) VALUES (?, ?) RETURNING id"
        return int(self._db.execute(query, (entry.name, now().isoformat())).fetchone()[0])

    def _update(self, student_id: int, entry: Entry) -> None:
        # `login` differs from `listed_login` after a merge, until the file's own login changes.
        self._db.execute(
            "UPDATE students SET name = :name, gradebook_key = coalesce(:key, gradebook_key),"
            " login = iif(:login IS NULL OR :login = listed_login, login, :login),"
            " listed_login = coalesce(:login, listed_login),"
            " cells = json_patch(coalesce(cells, '{}'), :cells) WHERE id = :id",
            vars(entry) | {"cells": json.dumps(entry.cells), "id": student_id},
        )
        self._link_token(student_id)

    def _link_token(self, student_id: int) -> str:
        row = self._db.execute(
            "UPDATE students SET link_token = coalesce(link_token, ?) WHERE id = ?"
            " RETURNING link_token",
            (secrets.token_urlsafe(32), student_id),
        ).fetchone()
        if row is None:
            raise unknown_student()
        query = "INSERT OR IGNORE INTO tokens VALUES (?, ?)"
        self._db.execute(query, (hash_token(row[0]), student_id))
        return str(row[0])


def _conflict(entry: Entry) -> Refusal:
    message = (
        f'Line {entry.line}: the id and the login of "{clip(entry.name)}" belong to two different '
        "students here. Merge those, or remove one, and import again."
    )
    return Refusal(422, "bad_roster", message, field="file")
