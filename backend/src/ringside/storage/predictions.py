"""The class's answers to the site's questions. Only ids are kept: the site has the wording."""

from ringside.errors import Refusal
from ringside.runs import ApiModel, now
from ringside.storage.store import Store

MAX_QUESTIONS_PER_STUDENT = 300

OF_STUDENT = """
SELECT question, max(choice), max(seen) FROM (
    SELECT question, choice, 0 AS seen FROM predictions WHERE student_id = :id
    UNION ALL SELECT question, NULL, 1 FROM answers_seen WHERE student_id = :id
) GROUP BY question
"""


class Vote(ApiModel):
    """Where a student stands on a question. Once the answer is `seen`, `choice` is final."""

    choice: int | None = None
    seen: bool = False


class Predictions:
    """The queries on students' answers."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def of_student(self, student_id: int) -> dict[str, Vote]:
        rows = self._db.execute(OF_STUDENT, {"id": student_id})
        return {question: Vote(choice=choice, seen=seen) for question, choice, seen in rows}

    def record(self, student_id: int, question: str, choice: int) -> None:
        vote = self._open_vote(student_id, question)
        if vote.choice == choice:
            return
        if vote.seen:
            message = "You have seen the answer, so your prediction can no longer change."
            raise Refusal(409, "answer_seen", message, field="choice")
        with self._store.transaction():
            self._db.execute(
                "INSERT INTO predictions (student_id, question, choice, made_at)"
                " SELECT id, ?, ?, ? FROM students WHERE id = ?"
                # The first time stands, so that a change of mind makes nobody late.
                " ON CONFLICT DO UPDATE SET choice = excluded.choice",
                (question, choice, now().isoformat(), student_id),
            )

    def mark_seen(self, student_id: int, question: str) -> None:
        self._open_vote(student_id, question)
        with self._store.transaction():
            self._db.execute(
                "INSERT OR IGNORE INTO answers_seen SELECT id, ?, ? FROM students WHERE id = ?",
                (question, now().isoformat(), student_id),
            )

    def reveal(self, question: str) -> None:
        """The room has seen the answer. Those who have not voted may not be in it."""
        with self._store.transaction():
            self._db.execute(
                "INSERT OR IGNORE INTO answers_seen"
                " SELECT student_id, question, ? FROM predictions WHERE question = ?",
                (now().isoformat(), question),
            )

    def tally(self) -> dict[str, list[int]]:
        """For each question, how many chose each option, up to the last that anyone chose."""
        counts: dict[str, list[int]] = {}
        for question, choice, count in self._db.execute(
            "SELECT question, choice, count(*) FROM predictions GROUP BY 1, 2 ORDER BY 1, 2"
        ):
            so_far = counts.setdefault(question, [])
            so_far += [0] * (choice - len(so_far)) + [count]
        return counts

    def reset(self, question: str) -> None:
        """Lets everyone vote again."""
        with self._store.transaction():
            self._db.execute("DELETE FROM predictions WHERE question = ?", (question,))
            self._db.execute("DELETE FROM answers_seen WHERE question = ?", (question,))

    def _open_vote(self, student_id: int, question: str) -> Vote:
        """The vote as it stands, if there is room to store one."""
        self._store.require_usable()
        votes = self.of_student(student_id)
        if question not in votes and len(votes) >= MAX_QUESTIONS_PER_STUDENT:
            message = f"A student may answer up to {MAX_QUESTIONS_PER_STUDENT} questions."
            raise Refusal(409, "too_many_questions", message, field="question")
        return votes.get(question, Vote())
