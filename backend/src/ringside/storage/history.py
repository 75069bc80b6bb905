"""Runs by who asked for them: a person's list, and what the last hour's quotas were spent on."""

from dataclasses import dataclass
from datetime import datetime

from ringside.catalogue.manifest import Params
from ringside.catalogue.vary import Variation
from ringside.runs import ApiModel, Claim, RunError, Status
from ringside.storage.callers import Caller, Person
from ringside.storage.store import Store

PAGE = """
WITH requests AS (
    SELECT run_id, withdrawn FROM callers WHERE student_id = :student_id
    UNION ALL SELECT run_id, withdrawn FROM callers WHERE reader_hash = :reader
    UNION ALL SELECT run_id, withdrawn FROM callers WHERE :owner AND role IN ('local', 'instructor')
), page AS (
    SELECT number, min(withdrawn) AS withdrawn FROM requests JOIN runs ON id = run_id
    WHERE number < :before GROUP BY number ORDER BY number DESC LIMIT :limit
)
SELECT number, document, withdrawn FROM page JOIN runs USING (number) ORDER BY number DESC
"""
SPENT = """
SELECT role, student_id, document ->> 'started_at' AS started_at,
    document ->> 'ended_at' AS ended_at
FROM callers JOIN runs ON id = run_id
WHERE caused AND role IN ('student', 'visitor') AND asked_at > datetime(:since, '-7 days')
    AND started_at IS NOT NULL AND datetime(ended_at) >= datetime(:since)
    AND document ->> '$.error.kind' IS NOT 'internal'
ORDER BY datetime(ended_at)
"""
AFTER_ALL = 2**62


class ListedRun(ApiModel):
    """The part of a run that a list shows."""

    id: str
    lab: str
    title: str
    params: Params
    vary: Variation | None = None
    status: Status
    shared: bool
    created_at: datetime
    ended_at: datetime | None
    headline: str | None = None
    claims: list[Claim]
    error: RunError | None = None
    # The person has taken back each of their requests for it.
    withdrawn: bool = False


class RunList(ApiModel):
    runs: list[ListedRun]
    # The `before` that gives the next page, if there is one.
    next: str | None


@dataclass(frozen=True)
class SpentRun:
    """A run that had a slot, and who caused it."""

    cause: Caller
    started_at: datetime
    ended_at: datetime


def runs_of(store: Store, person: Person, limit: int, before: int | None = None) -> RunList:
    """Newest first."""
    values = vars(person) | {"before": AFTER_ALL if before is None else before, "limit": limit + 1}
    rows = store.db.execute(PAGE, values).fetchall()
    runs = [
        ListedRun.model_validate_json(text).model_copy(update={"withdrawn": bool(withdrawn)})
        for _, text, withdrawn in rows[:limit]
    ]
    return RunList(runs=runs, next=str(rows[limit - 1][0]) if len(rows) > limit else None)


def spent_since(store: Store, since: datetime) -> list[SpentRun]:
    """Those that have ended since then, in that order. A fault of Ringside's costs nobody."""
    return [
        SpentRun(Caller(role, student_id), *map(datetime.fromisoformat, times))
        for role, student_id, *times in store.db.execute(SPENT, {"since": since.isoformat()})
    ]
