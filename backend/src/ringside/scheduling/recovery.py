"""What becomes of the runs that the last backend left unfinished."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from ringside.catalogue.exercises import Exercises, manifest_of
from ringside.catalogue.loading import Catalogue
from ringside.catalogue.vary import check_request
from ringside.classroom.reader_code import code_refusal
from ringside.config.settings import Settings
from ringside.errors import Refusal
from ringside.runs import Outcome, Run, failure, now, request_key
from ringside.scheduling.execution import Execution, deadline_for
from ringside.scheduling.exercise_execution import ExerciseExecution
from ringside.scheduling.live_run import LiveRun
from ringside.storage.journal import Journal
from ringside.storage.sources import Source, Sources
from ringside.storage.store import Store
from ringside.storage.writer import RunWriter

INTERRUPTED = failure(
    "internal", "interrupted", "Ringside stopped while this lab was running. Run it again."
)


def recover(journal: Journal, catalogue: Catalogue, settings: Settings) -> Iterator[LiveRun]:
    """Ends those that cannot go on, and yields those that still wait, oldest first."""
    for left in journal.store.unfinished():
        run, writer = left.run, RunWriter(journal, left.run)
        if run.status == "running":
            writer.ended(INTERRUPTED, _latest_end(journal.store, run, settings.deadline_grace_s))
            continue
        if not left.callers:
            writer.ended(Outcome("cancelled"))
            continue
        try:
            if (source := Sources(journal.store).of_run(run.id)) is None:
                execution, request = _of_lab(writer, catalogue)
            else:
                execution, request = _of_exercise(writer, catalogue, settings, source), run.id
        except Refusal as refusal:
            message = f"The lab changed while this run waited. {refusal.message}"
            writer.ended(failure("internal", "lab_changed", message))
            continue
        live = LiveRun(execution, request, left.cause, left.shareable, left.priority, left.moved)
        for token_hash, caller in left.callers.items():
            live.admit(token_hash, caller)
        yield live


def _of_lab(writer: RunWriter, catalogue: Catalogue) -> tuple[Execution, str]:
    run = writer.run
    lab = catalogue.find(run.lab)
    asked = (run.vary.param, run.vary.values) if run.vary else None
    params, vary = check_request(lab, run.params, asked)
    writer.resumed(params)
    return Execution(writer, lab), request_key(lab, params, vary)


def _of_exercise(
    writer: RunWriter, catalogue: Catalogue, settings: Settings, source: Source
) -> Execution:
    """The restart may have been made in order to stop taking code."""
    if refusal := code_refusal(settings, "student" if source.student_id else "instructor", []):
        raise refusal
    params = writer.run.params
    exercise = Exercises(settings.labs_dir).find(str(params["exercise"]))
    lab = manifest_of(exercise, "race" if params["action"] == "race" else "check", catalogue)
    return ExerciseExecution(writer, lab, exercise, source.text, source.student_id is not None)


def _latest_end(store: Store, run: Run, grace_s: float) -> datetime:
    """Not now, which may be days later: the run's links would span all that time."""
    started = store.first_event(run.id, "started")
    assert started
    assert run.started_at
    deadline_s = deadline_for(started["estimate_s"], grace_s)
    return min(now(), run.started_at + timedelta(seconds=deadline_s))
