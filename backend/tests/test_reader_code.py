"""Whose code is taken, and who may read it. The queue is paused, so none of it runs."""

import dataclasses
import re
from unittest import mock

import pytest

from rig.backend import Backend
from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, Person, join, reader, refusal
from rig.scripted import ScriptedRunner
from ringside import checkout
from ringside.config.settings import Settings
from ringside.runner.base import Exit
from ringside.runner.compiler import MAX_OUTPUT_BYTES, Compilation, notes_in
from ringside.runs import RunWarning

RUNS = "/exercises/short-send/runs"
SECRET_CODE = "int main() {} // my-own-words"


def with_compiler(*warnings):
    examine = ScriptedRunner.examine

    async def examined(self, *_, sweep):
        host = await examine(self, sweep=sweep)
        return dataclasses.replace(host, code_problem=None, warnings=list(warnings))

    return mock.patch.object(ScriptedRunner, "examine", examined)


@pytest.fixture
def real(scripted):
    return scripted.with_settings(labs_dir=checkout.ROOT / "labs")


@pytest.mark.parametrize(
    ("settings", "mode"),
    [
        ({}, "owner"),
        ({"host": "localhost"}, "owner"),
        ({"host": "::1"}, "owner"),
        ({"host": "0.0.0.0"}, "off"),
        ({"host": "labs.example.org"}, "off"),
        ({"class_code": CODE}, "off"),
        ({"trusted_proxies": "127.0.0.1"}, "off"),
        ({"public_url": "https://example.org"}, "off"),
        ({"allowed_hosts": "labs.example.org"}, "off"),
        ({"reader_code": "off"}, "off"),
        ({"class_code": CODE, "reader_code": "class"}, "class"),
    ],
)
def test_only_a_readers_own_machine_takes_code_unasked(settings, mode):
    assert Settings(**settings).code_from == mode


@pytest.mark.parametrize(
    ("mode", "lacks", "answers"),
    [
        (None, None, [403, 403, 403]),
        ("owner", None, [401, 403, 202]),
        ("class", None, [401, 202, 202]),
        ("class", "no_memory_cgroup", [401, 403, 202]),
        ("class", "no_pids_cgroup", [401, 403, 202]),
        ("class", "no_cpuset_cgroup", [401, 202, 202]),
    ],
)
def test_a_stranger_a_student_and_the_instructor(real, mode, lacks, answers):
    warnings = [RunWarning(code=lacks, message="It lacks a cgroup.")] if lacks else []
    instance = real.with_settings(class_code=CODE, reader_code=mode)
    with with_compiler(*warnings), InProcessBackend(instance) as backend:
        Instructor(backend).pause()
        people = [reader(backend), join(backend), Instructor(backend)]
        assert [each.post(RUNS, source="x").status_code for each in people] == answers
        told = [each.get("/exercises").json()["refusal"] is None for each in people]
        assert told == [answer == 202 for answer in answers]
        is_warned = "Students' code is refused" in backend.output
        assert is_warned == (mode == "class" and answers[1] == 403)


def test_loopback_proves_nothing_and_the_second_link_has_the_key(real):
    with Backend(real) as backend:
        assert refusal(reader(backend).post(RUNS, source="x")) == (401, "owner_only")
        assert refusal(Person(backend, "wrong").post(RUNS, nonsense=1)) == (401, "owner_only")
        key = re.search(rf"{backend.url}exercises/#secret=(\S+)", backend.output)[1]
        # It gets past the key, to a runner that has no compiler.
        assert refusal(Person(backend, key).post(RUNS, source="x")) == (403, "no_compiler")
    with Backend(real.with_settings(reader_code="owner", class_code=CODE)) as backend:
        assert "#secret" not in backend.output


def test_source_is_its_authors_and_goes_with_them(real):
    instance = real.with_settings(class_code=CODE, reader_code="class")
    with with_compiler(), InProcessBackend(instance) as backend:
        instructor, author, other = Instructor(backend), join(backend, "Author"), join(backend)
        instructor.pause()
        run = author.post(RUNS, source=SECRET_CODE).json()
        twin = other.post(RUNS, source=SECRET_CODE.upper()).json()
        own = instructor.post(RUNS, source="// the instructor's").json()
        assert len({run["id"], twin["id"], own["id"]}) == 3
        path = f"/runs/{run['id']}/source"
        assert [each.get(path).json()["source"] for each in (author, instructor)] == [
            SECRET_CODE
        ] * 2
        assert refusal(other.get(path)) == (403, "author_only")
        assert refusal(reader(backend).get(path)) == (401, "author_only")
        assert author.get(f"/runs/{own['id']}/source").status_code == 403
        for public in (f"/runs/{run['id']}", f"/runs/{run['id']}/poll", "/runs", "/exercises"):
            assert "my-own-words" not in author.get(public).text
        for person, last in ((author, run["id"]), (instructor, own["id"]), (reader(backend), None)):
            listed = {each["id"]: each for each in person.get("/exercises").json()["exercises"]}
            assert listed["short-send"]["last_run"] == last

        assert instance.ringside("forget", "--student", "Author", "--yes").returncode == 0
        assert instructor.get(path).status_code == 404
        files = instance.installation.data_dir.glob("ringside.sqlite*")
        assert not any(b"my-own-words" in file.read_bytes() for file in files)


def test_bad_requests_and_a_restart_that_turns_code_off(real):
    with with_compiler(), InProcessBackend(real) as backend:
        owner = Instructor(backend)
        owner.pause()
        assert refusal(owner.post("/exercises/x/runs", source="x")) == (404, "unknown_exercise")
        assert refusal(owner.post(RUNS, source=" \n")) == (422, "empty_source")
        assert refusal(owner.post(RUNS, source="x" * 65537)) == (413, "source_too_large")
        assert refusal(owner.post(RUNS, source="x" * 300_000)) == (413, "body_too_large")
        racing = owner.post("/exercises/first-request/runs", source="x", race=True)
        assert refusal(racing) == (422, "cannot_race")
        run = owner.post(RUNS, source="\n" * 65535 + "x").raise_for_status().json()
        copy = real.installation.data_dir.with_name("backup")
        assert real.ringside("backup", str(copy)).returncode == 0
    for mode, status in (("owner", "queued"), ("off", "failed")):
        later = real.with_settings(data_dir=copy.with_name(mode), reader_code=mode)
        assert later.ringside("restore", str(copy)).returncode == 0
        with Backend(later) as backend:
            assert backend.get(run)["status"] == status


def test_a_compilers_output_is_bounded_and_only_its_own_lines_are_notes():
    done = Compilation()
    done.stderr(b"exercise.hpp:9:1: error: there\nserver.cpp:3:5: warning: <b>\xff</b>\n")
    done.stderr(b"server.cpp:7:1: fatal error: no\n" + b"x" * 10 * MAX_OUTPUT_BYTES)
    assert len(done.text) < MAX_OUTPUT_BYTES + 100
    notes = [(note.line, note.severity, note.message) for note in notes_in(done.text)]
    assert notes == [(3, "warning", "<b>\ufffd</b>"), (7, "error", "no")]
    assert done.problem(Exit(1)) == "It does not compile: see line 7."
