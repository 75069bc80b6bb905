"""Readers' code, and what it printed. It goes with its run, and with its author."""

from dataclasses import dataclass

from ringside.storage.store import Store


@dataclass(frozen=True)
class Source:
    # None for the instructor's.
    student_id: int | None
    text: str
    compiler_output: str
    output: str


class Sources:
    """The queries on sources. `Store.create` adds each, together with its run."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def of_run(self, run_id: str) -> Source | None:
        query = "SELECT student_id, text, compiler_output, output FROM sources WHERE run_id = ?"
        row = self._db.execute(query, (run_id,)).fetchone()
        return Source(*row) if row else None

    def latest_runs(self, student_id: int | None) -> dict[str, str]:
        """By exercise, the id of this author's newest run."""
        rows = self._db.execute(
            "SELECT exercise, run_id, max(rowid) FROM sources WHERE student_id IS ? GROUP BY 1",
            (student_id,),
        )
        return {exercise: run_id for exercise, run_id, _ in rows}

    def keep_output(self, run_id: str, compiler_output: str, output: str) -> None:
        with self._store.transaction():
            self._db.execute(
                "UPDATE sources SET compiler_output = ?, output = ? WHERE run_id = ?",
                (compiler_output, output, run_id),
            )
