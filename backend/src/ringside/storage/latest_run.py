"""The run that `ringside doctor` looks for in Grafana."""

from datetime import timedelta
from pathlib import Path

from pydantic import ValidationError

from ringside.runs import Run, now
from ringside.storage.faults import DatabaseError, read_only

NEWEST_LINKED = """
SELECT document FROM runs
WHERE status = 'succeeded'
    AND EXISTS (SELECT 1 FROM events WHERE run_id = runs.id AND name = 'links')
ORDER BY number DESC LIMIT 1
"""


def latest_linked_run(database: Path, retention: timedelta) -> Run | None:
    try:
        with read_only(database) as db:
            row = db.execute(NEWEST_LINKED).fetchone()
        run = Run.model_validate_json(row[0]) if row else None
    except (DatabaseError, ValidationError):
        return None
    return run if run and run.started_at and now() - run.started_at < retention else None
