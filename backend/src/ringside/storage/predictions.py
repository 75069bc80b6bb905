"""The class's answers to the site's questions. Only ids are kept: the site has the wording."""

from ringside.errors import Refusal
from ringside.runs import now
from ringside.storage.store import Store

MAX_QUESTIONS_PER_STUDENT = 300


class Predictions:
    """The queries on students' answers."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def record(self, student_id: int, question: str, choice: int) -> None:
        others = "SELECT count(*) FROM predictions WHERE student_id = ? AND question != ?"
        (answered,) = self._db.execute(others, (student_id, question)).fetchone()
        if answered >= MAX_QUESTIONS_PER_STUDENT:
            message = f"A student may answer up to {MAX_QUESTIONS_PER_STUDENT} questions."
            raise Refusal(409, "too_many_questions", message, field="question")
        with self._store.transaction():
            self._db.execute(
                "INSERT OR REPLACE INTO predictions (student_id, question, choice, made_at)"
                " SELECT id, ?, ?, ? FROM students WHERE id = ?",
                (question, choice, now().isoformat(), student_id),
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
        with self._store.transaction():
            self._db.execute("DELETE FROM predictions WHERE question = ?", (question,))
