"""`ringside roster import` and `ringside grades export`. Both are safe beside a live backend."""

import csv
import json
import sys
from pathlib import Path

from ringside.catalogue.loading import load_catalogue
from ringside.classroom.course_file import plan_of
from ringside.classroom.grades import ANSWERS, export_answers, export_grades
from ringside.classroom.links import whole_roster
from ringside.classroom.roster_file import MAX_FILE_BYTES, read_roster
from ringside.cli.data import open_store
from ringside.cli.exit_codes import ExitCode
from ringside.cli.instructor import served_url
from ringside.cli.terminal import plain
from ringside.config.settings import Settings
from ringside.errors import Refusal, StartError
from ringside.installation import Installation
from ringside.storage.enrolment import Enrolment

SOURCES = {"canvas": "a Canvas gradebook", "moodle": "a Moodle gradebook", "list": "a plain list"}
NO_CLASS = (
    "No class is set, so anyone may start runs. To admit only these students, "
    "set RINGSIDE_ROSTER_ONLY=true."
)


def import_roster(settings: Settings, path: Path, *, as_json: bool) -> ExitCode:
    try:
        with path.open("rb") as file:
            gradebook, entries = read_roster(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise Refusal(422, "bad_request", f"Cannot read {path} ({error.strerror}).") from None
    Installation(settings.data_dir).create()
    with open_store(settings, may_be_new=True) as store:
        enrolment = Enrolment(store)
        counts = enrolment.enrol(gradebook, entries, settings.course.quotas.max_students)
        students = whole_roster(enrolment, served_url(settings))
    if as_json:
        print(json.dumps({"students": [each.model_dump() for each in students]}, indent=2))
    else:
        for each in students:
            print(plain(each.name), plain(each.login or ""), each.link, sep="\t")
    said = [f"Read {SOURCES[gradebook.format]}: {counts.added} new, {counts.known} known already."]
    if counts.absent:
        said.append(f"{counts.absent} from an earlier file are not in this one, and were kept.")
    print(*said, *([NO_CLASS] if settings.class_mode == "open" else []), file=sys.stderr)
    return ExitCode.OK


def export_marks(settings: Settings, path: Path, *, answers: bool) -> ExitCode:
    plan = plan_of(load_catalogue(settings.labs_dir), settings)
    if not plan.course.assignments:
        raise StartError("The course has no assignments: check RINGSIDE_CONFIG.")
    with open_store(settings) as store:
        if answers:
            _write(path, [*ANSWERS], export_answers(store, plan, served_url(settings)))
            said = [f"Wrote the answers to {path}."]
        else:
            grades = export_grades(store, plan)
            _write(path, grades.header, grades.text)
            said = [f"Wrote {grades.rows} student(s) to {path}.", *grades.warnings]
    print(*said, sep="\n", file=sys.stderr)
    return ExitCode.OK


def _write(path: Path, header: list[str], text: str) -> None:
    """It replaces only a file with these very columns, so never the gradebook or the roster."""
    try:
        if path.is_file() and path.stat().st_size:
            with path.open(encoding="utf-8-sig", errors="replace") as old:
                if next(csv.reader([old.readline(65536)]), []) != header:
                    raise StartError(f"{path} exists, with other columns: name a new file.")
        elif not path.exists():
            path.touch(mode=0o600)
        path.write_bytes(text.encode())
    except OSError as error:
        raise StartError(f"Cannot write {path} ({error.strerror}).") from None
