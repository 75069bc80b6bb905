"""`ringside backup`, `restore` and `forget`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime
from pathlib import Path

from ringside.classroom.names import folded, resembling
from ringside.cli.exit_codes import ExitCode
from ringside.config.settings import Settings
from ringside.errors import StartError, clip
from ringside.installation import Installation
from ringside.storage import backup
from ringside.storage.copies import in_each_copy
from ringside.storage.faults import DatabaseError
from ringside.storage.retention import delete_coursework, delete_idle_students, delete_oldest_run
from ringside.storage.roster import Roster, Student, remove_from_copies
from ringside.storage.store import Store

TIMEOUT_S = 30
# SQLite's lock has no queue, so a live backend gets it only if this process lets go for a while.
WORK_S, REST_S = 0.05, 0.03
ERASE_RETRY_S, ERASE_QUIET_S, ERASE_TIMEOUT_S = 0.1, 2, 1800


def back_up(settings: Settings, target: Path) -> ExitCode:
    runs = backup.back_up(_database(settings), target)
    print(
        f"Wrote {runs} run(s) to {target}. It holds students' names and links, so keep it private."
    )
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
    with open_store(settings) as store:
        roster = Roster(store)
        students = roster.students()
        found = [student for student in students if _is(student, who)]
        # An id means someone else in another database, so only a name is looked for there.
        elsewhere: list[Student] = []
        if isinstance(who, str):
            in_each_copy(store.path, lambda copy: elsewhere.extend(Roster(copy).students()))
        known = {student.identity for student in found}
        everyone = found + [s for s in elsewhere if _is(s, who) and s.identity not in known]
        if not everyone:
            return _not_found(who, students)
        for student in everyone:
            joined = f"{student.joined_at.astimezone():%Y-%m-%d %H:%M}"
            where = f"id {student.id}" if student in found else "in a replaced database"
            print(f"{student.name} ({where}): joined {joined}, {student.runs} run(s)")
        if len(found) > 1:
            print("These share a name. To delete only one, use --student-id.")
        if not confirmed:
            return _not_confirmed()
        roster.remove([student.id for student in found])
        code = _erase(store, lambda: remove_from_copies(store.path, everyone))
    count = len(everyone)
    print(f"Deleted {count} student(s), their work, and the runs that were theirs alone.")
    return code


def forget_before(settings: Settings, day: date, *, confirmed: bool) -> ExitCode:
    before = datetime.combine(day, datetime.min.time()).astimezone()

    def delete(store: Store) -> tuple[int, int]:
        delete_coursework(store, before)
        runs, rest_at_s = 0, time.monotonic() + WORK_S
        while delete_oldest_run(store, before):
            runs += 1
            if time.monotonic() > rest_at_s:
                time.sleep(REST_S)
                rest_at_s = time.monotonic() + WORK_S
        return runs, delete_idle_students(store, before, listed_too=True)

    with open_store(settings) as store:
        if not confirmed:
            print(
                f"This deletes the runs, predictions, coursework, marks and assistants from before "
                f"{before:%Y-%m-%d %H:%M %Z}, and the students who have done nothing since."
            )
            return _not_confirmed()
        runs, students = delete(store)
        code = _erase(store, lambda: in_each_copy(store.path, delete))
    print(f"Deleted {runs} run(s) and {students} student(s).")
    return code


@contextmanager
def open_store(settings: Settings, *, may_be_new: bool = False) -> Iterator[Store]:
    """For a command beside a backend that may be running."""
    path = Installation(settings.data_dir).database if may_be_new else _database(settings)
    with closing(Store(path, timeout_s=TIMEOUT_S)) as store:
        try:
            yield store
        except DatabaseError as error:
            raise store.explain(error) from None


def _is(student: Student, who: str | int) -> bool:
    if isinstance(who, int):
        return student.id == who
    return folded(who) in map(folded, filter(None, (student.name, student.login)))


def _not_found(who: str | int, students: list[Student]) -> ExitCode:
    print(f'There is no student "{clip(str(who))}": /class/ lists them.', file=sys.stderr)
    near = resembling(who, (student.name for student in students)) if isinstance(who, str) else []
    for student in students:
        if student.name in near:
            print(f"For {student.name}, use --student-id {student.id}.", file=sys.stderr)
    return ExitCode.BAD_REQUEST


def _erase(store: Store, change_copies: Callable[[], bool]) -> ExitCode:
    """Returns once no file of the data folder holds what was deleted, or says which one may."""
    reached_copies = change_copies()
    began_s, told = time.monotonic(), False
    while not store.erase_deleted():
        waited_s = time.monotonic() - began_s
        if waited_s > ERASE_TIMEOUT_S:
            raise StartError(
                f"Another program is still reading {store.path}, so the deleted data is still in "
                "that file. End that program: Ringside then overwrites it at its next start."
            )
        if waited_s > ERASE_QUIET_S and not told:
            print("Waiting for a backup, or another reader of the database.", file=sys.stderr)
            told = True
        time.sleep(ERASE_RETRY_S)
    return ExitCode.OK if reached_copies else ExitCode.RINGSIDE_FAILED


def _not_confirmed() -> ExitCode:
    print("Nothing was deleted: add --yes to go ahead.", file=sys.stderr)
    return ExitCode.BAD_REQUEST


def _database(settings: Settings) -> Path:
    database = Installation(settings.data_dir).database
    if not database.is_file():
        raise StartError(f"{settings.data_dir} has no database: check RINGSIDE_DATA_DIR.")
    return database
