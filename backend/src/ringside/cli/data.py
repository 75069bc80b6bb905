"""`ringside backup`, `restore` and `forget`."""

import sys
import time
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

from ringside.classroom.names import folded
from ringside.cli.exit_codes import ExitCode
from ringside.config.settings import Settings
from ringside.errors import StartError, clip
from ringside.installation import Installation
from ringside.storage import backup
from ringside.storage.retention import delete_idle_students, delete_oldest_run
from ringside.storage.roster import Roster
from ringside.storage.store import Store

TIMEOUT_S = 30
# SQLite's lock has no queue, so a live backend gets it only if this process lets go for a while.
WORK_S, REST_S = 0.05, 0.03


def back_up(settings: Settings, target: Path) -> ExitCode:
    runs = backup.back_up(_database(settings), target)
    print(f"Wrote {runs} run(s) to {target}. It holds students' names, so keep it private.")
    return ExitCode.OK


def restore(settings: Settings, source: Path) -> ExitCode:
    installation = Installation(settings.data_dir)
    if not installation.try_lock():
        raise StartError(f"Ringside is using {settings.data_dir}: stop it, then restore.")
    runs, kept = backup.restore(source, installation.database)
    print(f"Restored {runs} run(s) from {source}.")
    if kept:
        print(f"The database that was here is now {kept}: delete it once you are sure.")
    return ExitCode.OK


def forget_student(settings: Settings, who: str | int, *, confirmed: bool) -> ExitCode:
    """`who` is a name or an id."""
    with closing(Store(_database(settings), timeout_s=TIMEOUT_S)) as store:
        roster = Roster(store, settings.course.quotas.max_students)
        found = [
            student
            for student in roster.students()
            if (student.id == who if isinstance(who, int) else folded(student.name) == folded(who))
        ]
        if not found:
            print(f'There is no student "{clip(str(who))}": /class/ lists them.', file=sys.stderr)
            return ExitCode.BAD_REQUEST
        for student in found:
            joined = f"{student.joined_at.astimezone():%Y-%m-%d %H:%M}"
            print(f"{student.name} (id {student.id}): joined {joined}, {student.runs} run(s)")
        if len(found) > 1:
            print("These share a name. To delete only one, use --student-id.")
        if not confirmed:
            return _not_confirmed()
        removed = roster.remove([student.id for student in found])
        store.truncate_wal()
    print(f"Deleted {removed} student(s), their predictions, and the runs that were theirs alone.")
    return ExitCode.OK


def forget_before(settings: Settings, day: date, *, confirmed: bool) -> ExitCode:
    before = datetime.combine(day, datetime.min.time()).astimezone()
    with closing(Store(_database(settings), timeout_s=TIMEOUT_S)) as store:
        if not confirmed:
            print(
                f"This deletes the runs and predictions from before {before:%Y-%m-%d %H:%M %Z}, "
                "and the students who have done nothing since."
            )
            return _not_confirmed()
        runs, rest_at_s = 0, time.monotonic() + WORK_S
        while delete_oldest_run(store, before):
            runs += 1
            if time.monotonic() > rest_at_s:
                time.sleep(REST_S)
                rest_at_s = time.monotonic() + WORK_S
        students = delete_idle_students(store, before)
        store.truncate_wal()
    print(f"Deleted {runs} run(s) and {students} student(s).")
    return ExitCode.OK


def _not_confirmed() -> ExitCode:
    print("Nothing was deleted: add --yes to go ahead.", file=sys.stderr)
    return ExitCode.BAD_REQUEST


def _database(settings: Settings) -> Path:
    database = Installation(settings.data_dir).database
    if not database.is_file():
        raise StartError(f"{settings.data_dir} has no database: check RINGSIDE_DATA_DIR.")
    return database
