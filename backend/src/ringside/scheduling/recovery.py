"""What becomes of the runs that the last backend left unfinished."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from ringside.catalogue.loading import Catalogue
from ringside.catalogue.vary import check_request
from ringside.errors import Refusal
from ringside.runs import Outcome, Run, failure, now, request_key
from ringside.scheduling.execution import Execution, deadline_for
from ringside.scheduling.live_run import LiveRun
from ringside.storage.journal import Journal
from ringside.storage.store import Store
from ringside.storage.writer import RunWriter

INTERRUPTED = failure(
    "internal", "interrupted", "Ringside stopped while this lab was running. Run it again."
)


def recover(journal: Journal, catalogue: Catalogue, grace_s: float) -> Iterator[LiveRun]:
    """Ends those that cannot go on, and yields those that still wait, oldest first."""
    for left in journal.store.unfinished():
        run, writer = left.run, RunWriter(journal, left.run)
        if run.status == "running":
            writer.ended(INTERRUPTED, _latest_end(journal.store, run, grace_s))
            continue
        if not left.callers:
            writer.ended(Outcome("cancelled"))
            continue
        try:
            lab = catalogue.find(run.lab)
            asked = (run.vary.param, run.vary.values) if run.vary else None
            params, vary = check_request(lab, run.params, asked)
            writer.resumed(params)
        except Refusal as refusal:
            message = f"The lab changed while this run waited. {refusal.message}"
            writer.ended(failure("internal", "lab_changed", message))
            continue
        execution, request = Execution(writer, lab), request_key(lab, params, vary)
        live = LiveRun(execution, request, left.cause, left.shareable, left.priority, left.moved)
        for token_hash, caller in left.callers.items():
            live.admit(token_hash, caller)
        yield live


def _latest_end(store: Store, run: Run, grace_s: float) -> datetime:
    """Not now, which may be days later: the run's links would span all that time."""
    started = store.first_event(run.id, "started")
    assert started
    assert run.started_at
    deadline_s = deadline_for(started["estimate_s"], grace_s)
    return min(now(), run.started_at + timedelta(seconds=deadline_s))
