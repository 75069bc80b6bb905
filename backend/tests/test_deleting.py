"""Deletion beside a backup and a live run, backups that are not whole, and names as typed."""

import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.backend import Backend
from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, join
from rig.stored import bytes_of, open_store, store_run, zero_root_page
from rig.waiting import TIMEOUT_S, until
from ringside.classroom.names import folded
from ringside.errors import StartError
from ringside.storage import backup, retention
from ringside.storage.roster import Roster
from ringside.storage.schema import SCHEMA_VERSION


@pytest.fixture
def scripted(scripted):
    return scripted.with_settings(class_code=CODE)


@contextmanager
def long_backup(instance):
    """Holds a snapshot, as `VACUUM INTO` does for as long as it copies."""
    with closing(sqlite3.connect(instance.installation.database)) as db:
        db.execute("BEGIN")
        db.execute("SELECT count(*) FROM students").fetchone()
        yield


def test_forget_waits_for_a_backup_and_holds_up_nobody_meanwhile(scripted):
    # A process of its own: to close a database's file is to drop this process's locks on it.
    with Backend(scripted) as backend:
        leaving, staying = join(backend, "Student Leaving"), join(backend)
        held = leaving.submit(act="hold")
        backend.wait_for(held, "sample")
        with long_backup(scripted):
            arguments = ("forget", "--student", "Student Leaving", "--yes")
            forget = scripted.spawn(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            assert backend.wait_for(held, "end")["cancelled_by"] == "removal"
            assert backend.wait_for(staying.submit(samples=500), "end")["status"] == "succeeded"
            assert forget.poll() is None
        forget.communicate(timeout=TIMEOUT_S)
        assert forget.returncode == 0
        assert b"Leaving" not in bytes_of(scripted)


def test_a_removal_during_a_backup_says_so_and_is_finished_after_it(scripted, monkeypatch):
    monkeypatch.setattr(retention, "ERASE_RETRY_S", 0.01)
    with InProcessBackend(scripted) as backend:
        join(backend, "Student Leaving")
        with long_backup(scripted):
            answer = Instructor(backend).post("/class/students/remove", ids=[1]).json()
            assert (answer["removed"], "backup" in answer["remains"]) == (1, True)
            assert backend.wait_for(join(backend).submit(), "end")["status"] == "succeeded"
        until(lambda: b"Leaving" not in bytes_of(scripted), "the name to be overwritten")


def test_a_deletion_reaches_the_databases_that_a_restore_replaced(scripted, tmp_path):
    database, copy = scripted.installation.database, tmp_path / "copy"
    with open_store(scripted) as store:
        for name, days_old in (("Student Old", 900), ("Student Page", 0), ("Student Kept", 0)):
            store_run(store, days_old=days_old, name=name)
        backup.back_up(database, copy)
        store_run(store, days_old=0, name="Student Later")
    backup.restore(copy, database)
    (tmp_path / "course.toml").write_text("course.retention.days = 30")
    with Backend(scripted.with_settings(config=tmp_path / "course.toml")) as backend:
        until(lambda: b"Student Old" not in bytes_of(scripted), "the sweep")
        assert Instructor(backend).post("/class/students/remove", ids=[2]).json() == {"removed": 1}
    assert scripted.ringside("forget", "--student", "Student Later", "--yes").returncode == 0
    assert [name in bytes_of(scripted) for name in (b"Page", b"Later", b"Kept")] == [0, 0, 1]

    [replaced] = database.parent.glob("replaced-*.sqlite")
    zero_root_page(replaced, "students")
    done = scripted.ringside("forget", "--student", "Student Kept", "--yes")
    assert (done.returncode, f"{replaced} cannot be changed" in done.stderr) == (4, True)


def edited(statement):
    def spoil(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(statement)

    return spoil


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


# The index then holds fewer rows than it should, which SQLite's quick check does not look at.
STALE_INDEX = """PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, 'succeeded', 'cancelled') WHERE name = 'results';"""
SPOILERS = {
    "text": rewritten(lambda _: b"notes " * 100),
    "empty": rewritten(lambda _: b""),
    "pages_short": rewritten(lambda good: good[:-8192]),
    "a_byte_short": rewritten(lambda good: good[:-1]),
    "newer": edited(f"PRAGMA user_version = {SCHEMA_VERSION + 1}"),
    "no_table": edited("DROP TABLE predictions"),
    "no_column": edited("ALTER TABLE students DROP COLUMN joined_at"),
    "no_run": edited("DELETE FROM runs"),
    "torn_run": edited("UPDATE runs SET document = substr(document, 1, 50)"),
    "stale_index": edited(STALE_INDEX),
    "zeroed_page": lambda path: zero_root_page(path, "students"),
}


@pytest.mark.parametrize(
    ("spoil", "has_checksum"),
    [
        *(pytest.param(spoil, False, id=name) for name, spoil in SPOILERS.items()),
        pytest.param(rewritten(lambda good: good.replace(b"Anne", b"Anna")), True, id="a_letter"),
    ],
)
def test_a_backup_that_is_not_whole_changes_nothing(scripted, tmp_path, spoil, has_checksum):
    """Backups of the first release have no checksum."""
    database, copy = scripted.installation.database, tmp_path / "copy"
    with open_store(scripted) as store:
        store_run(store, days_old=0, padding=100_000, name="Student Anne")
    backup.back_up(database, copy)
    if not has_checksum:
        edited("PRAGMA application_id = 0")(copy)
    assert backup.restore(copy, tmp_path / "elsewhere.sqlite") == (1, None)
    spoil(copy)
    good = database.read_bytes()
    with pytest.raises(StartError, match=r"^Cannot restore .* Nothing was changed"):
        backup.restore(copy, database)
    assert database.read_bytes() == good
    assert all(path.name.startswith(database.name) for path in database.parent.iterdir())


def test_a_backup_that_was_copied_into_place_and_used_can_be_restored_again(scripted, tmp_path):
    database = scripted.installation.database
    with open_store(scripted):
        backup.back_up(database, tmp_path / "copy")
    (tmp_path / "copy").rename(database)
    with open_store(scripted) as store:
        store_run(store, days_old=0)
    assert backup.restore(database, tmp_path / "elsewhere.sqlite") == (1, None)


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("Pat O\u2019Test", "pat o'test"),
        ("Pat O\u00b4Test", "Pat O\u02bcTest"),
        ("A\u2011B \u201cC\u201d", 'a-b "c"'),
        ("Zo\u00eb", "Zoe\u0308"),
        ("\u0130lk \u0131s\u0131", "ILK ISI"),
        ("\u0639\u0644\u06cc\u200c\u06a9", "\u0639\u0644\u064a \u0643"),
    ],
)
def test_a_name_is_the_same_from_any_keyboard(stored, typed):
    assert folded(stored) == folded(typed)


@given(st.text("abc'- "), st.text("abc'- "))
def test_names_that_differ_in_a_letter_stay_apart(one, other):
    assert (folded(one) == folded(other)) == (one.replace(" ", "") == other.replace(" ", ""))


def test_forget_takes_a_straight_apostrophe_in_any_terminal_and_guesses_at_nobody(scripted):
    with open_store(scripted) as store:
        for name in ("Pat O\u2019Test", "Zo\u00eb Test"):
            store_run(store, days_old=0, name=name)
    scripted = scripted.with_environment(PYTHONIOENCODING="ascii")
    done = scripted.ringside("forget", "--student", "Pat O'Test", "--yes")
    assert (done.returncode, "Pat O\\u2019Test (id 1)" in done.stdout) == (0, True)
    done = scripted.ringside("forget", "--student", "Zoe Test", "--yes")
    assert (done.returncode, "use --student-id 2" in done.stderr) == (2, True)
    with open_store(scripted) as store:
        assert Roster(store).count() == 1
