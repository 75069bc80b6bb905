"""What a class stores: restarts, backups, deletion, retention, and files of earlier releases."""

import gzip
import json
import signal
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from rig.backend import Backend
from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, Person, join, refusal
from rig.stored import bytes_of, open_store, store_run
from rig.trial import TRIAL
from rig.waiting import until
from ringside.catalogue.manifest import MIB
from ringside.runs import Run, now
from ringside.storage.callers import LOCAL
from ringside.storage.roster import Roster
from ringside.storage.schema import MIGRATIONS
from ringside.storage.store import Store

RELEASES = Path(__file__).parent / "releases"


@pytest.fixture
def scripted(scripted):
    return scripted.with_settings(class_code=CODE)


def test_a_kill_loses_no_student_no_place_in_line_and_not_the_pause(scripted):
    with Backend(scripted) as backend:
        instructor, alone = Instructor(backend), join(backend)
        instructor.pause()
        own, shared = alone.submit(fresh=True), join(backend).submit()
        join(backend).submit()
        backend.stop(signal.SIGKILL)
    with Backend(scripted) as backend:
        assert Person(backend, instructor.token).get("/class/queue").json()["paused"]
        assert Instructor(backend).line() == [shared["id"], own["id"]]
        assert refusal(Person(backend, alone.token).ask(fresh=True)) == (429, "one_at_a_time")
        assert backend.cancel(shared)["status"] == "queued"
        assert backend.cancel(own)["status"] == "cancelled"
    # With no backend there is nobody to lift the pause.
    assert scripted.ringside("run", "trial").returncode == 0


def test_back_up_forget_a_student_and_restore(scripted, tmp_path):
    copy = tmp_path / "term one?.sqlite"
    with Backend(scripted) as backend:
        instructor = Instructor(backend)
        instructor.pause()
        leaving, staying = join(backend, "Student Leaving"), join(backend, "Student Staying")
        shared, _, own = leaving.submit(), staying.submit(), leaving.submit(fresh=True)
        leaving.post("/class/predictions", question="q", choice=0).raise_for_status()
        instructor.pause(False)
        own = backend.wait_for(own, "end")
        backend.wait_for(shared, "end")

        assert "Wrote 2 run(s)" in scripted.ringside("backup", str(copy)).stdout
        assert copy.stat().st_mode & 0o077 == 0
        assert "exists already" in scripted.ringside("backup", str(copy)).stderr
        assert "stop it" in scripted.ringside("restore", str(copy)).stderr

        assert "add --yes" in scripted.ringside("forget", "--student", "student leaving").stderr
        assert len(instructor.names()) == 2
        assert scripted.ringside("forget", "--student", "student leaving", "--yes").returncode == 0
        assert b"Leaving" not in bytes_of(scripted)
        assert instructor.names() == ["Student Staying"]
        assert instructor.get("/class/predictions").json() == {"questions": {}}
        assert refusal(leaving.ask()) == (401, "join_first")
        assert refusal(staying.get(f"/runs/{own['id']}")) == (404, "unknown_run")
        assert backend.get(shared)["status"] == "succeeded"
        # Leaves a write-ahead log, which must not be applied to the restored file.
        join(backend, "Student Later")
        backend.stop(signal.SIGKILL)

    assert "Restored 2 run(s)" in scripted.ringside("restore", str(copy)).stdout
    with Backend(scripted) as backend:
        assert backend.get(own) == own
        assert Instructor(backend).names() == ["Student Leaving", "Student Staying"]
    [replaced] = scripted.installation.data_dir.glob("replaced-*.sqlite")
    with closing(Store(replaced)) as store:
        assert Roster(store, 100).students()[-1].name == "Student Later"


def test_forgetting_a_term_keeps_what_is_newer_or_still_waits(scripted):
    with open_store(scripted) as store:
        waiting = store_run(store, days_old=60, ended=False)
        old = store_run(store, days_old=50, name="Student Old")
        new = store_run(store, days_old=1, name="Student New")
    day = f"{now() - timedelta(days=10):%Y-%m-%d}"
    assert scripted.ringside("forget", "--before", day).returncode == 2
    assert "such as" in scripted.ringside("forget", "--before", "01/02/2027", "--yes").stderr
    done = scripted.ringside("forget", "--before", day, "--yes")
    assert done.stdout == "Deleted 1 run(s) and 1 student(s).\n"
    assert b"Student Old" not in bytes_of(scripted)
    with open_store(scripted) as store:
        assert [store.status(run) for run in (waiting, old, new)] == ["queued", None, "cancelled"]


def test_retention_deletes_by_age_then_by_size_and_says_so(scripted, tmp_path):
    (tmp_path / "course.toml").write_text("[course.retention]\ndays = 30\nmax_database_mib = 1\n")
    with open_store(scripted) as store:
        runs = [store_run(store, days_old=31, name="Student Old")]
        runs += [store_run(store, days_old=age, padding=MIB // 3) for age in (5, 4, 3, 2, 1)]
    with InProcessBackend(scripted.with_settings(config=tmp_path / "course.toml")) as backend:
        until(lambda: "oldest 3 run(s)" in backend.output, "the sweep")
        assert "Deleted 1 run(s) and 1 student(s) after 30 days." in backend.output
        assert [backend.api.get(f"/runs/{run}").status_code for run in runs] == [404] * 4 + [
            200
        ] * 2


def test_a_database_from_before_classes_is_migrated(tmp_path):
    run = Run.new(TRIAL, {})
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as db, db:
        db.executescript(f"{MIGRATIONS[0]} PRAGMA user_version = 1;")
        db.execute(
            "INSERT INTO runs VALUES (1, ?, 'queued', 1, ?)", (run.id, run.model_dump_json())
        )
        db.execute("INSERT INTO callers VALUES (?, 'hash', 0)", (run.id,))
    with closing(Store(tmp_path / "old.sqlite")) as store:
        [left] = store.unfinished()
    assert (left.run, left.callers, left.priority) == (run, {"hash": LOCAL}, False)


def contains(actual, expected) -> bool:
    """A later release may add fields, and may change none."""
    if isinstance(expected, dict):
        return all(key in actual and contains(actual[key], each) for key, each in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(contains, actual, expected))
    return actual == expected


@pytest.mark.parametrize("release", sorted(p.name for p in RELEASES.iterdir() if p.is_dir()))
def test_what_a_release_stored_opens_whole(scripted, release):
    """Each folder has a release's database and course file, and the answers that it gave."""
    folder = RELEASES / release
    scripted.installation.data_dir.mkdir()
    database = gzip.decompress((folder / "ringside.sqlite.gz").read_bytes())
    scripted.installation.database.write_bytes(database)
    known = json.loads(gzip.decompress((folder / "answers.json.gz").read_bytes()))
    scripted = scripted.with_settings(
        config=folder / "course.toml", labs_dir=RELEASES.parents[2] / "labs"
    )
    with InProcessBackend(scripted) as backend:
        for path, answer in known["answers"].items():
            assert contains(Instructor(backend).get(path).json(), answer), path
            if "comparisons" in answer:
                run = Instructor(backend).get(path).json()
                assert run["headline"] == answer.get("headline")
                assert all(each["finding"] for each in run["comparisons"])
        for token, answers in known.get("own_answers", {}).items():
            for path, answer in answers.items():
                assert contains(Person(backend, token).get(path).json(), answer), path
        export = Instructor(backend).get("/class/export.csv").text
        assert export.splitlines()[1:] == known["export"].splitlines()[1:]
        if "grades" in known:
            assert Instructor(backend).get("/class/grades").json()["text"] == known["grades"]
        assert Person(backend, known["token"]).get("/class").json()["you"]["role"] == "student"
        assert backend.get(known["waiting"])["status"] == "queued"
        assert backend.cancel(known["waiting"])["status"] == "cancelled"
