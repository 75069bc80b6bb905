"""An engine that goes away, and a database that is damaged or gone, on the scripted runner."""

import asyncio
import shutil
from unittest import mock

import pytest

from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, Person, join, refusal
from rig.stored import open_store, store_run, zero_root_page
from rig.waiting import until
from ringside import logs
from ringside.scheduling import readiness
from ringside.storage import store as store_module
from ringside.storage.writer import RunWriter


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(readiness, "OUTAGE_RETRY_S", 0.02)
    monkeypatch.setattr(readiness, "PING_AFTER_S", 0)
    monkeypatch.setattr(readiness, "RECHECK_AFTER_S", 0)


def health(backend):
    return backend.api.get("/health")


def test_a_hiccup_fails_no_run_and_each_is_told_why_it_waits(scripted):
    with InProcessBackend(scripted) as backend:
        Instructor(backend).pause()
        runs = [backend.submit(fresh=True) for _ in range(30)]
        backend.runner.fault = "down"
        Instructor(backend).pause(False)
        backend.wait_for(runs[0], "waiting")
        runs.append(backend.submit(fresh=True))
        assert "The engine is down." in health(backend).json()["error"]["message"]
        # The first has the slot, and the next takes it over.
        assert [backend.cancel(runs.pop(0))["status"] for _ in range(2)] == ["cancelled"] * 2

        backend.runner.fault = None
        for run in runs:
            events = backend.events(run)
            assert events[-1].json()["status"] == "succeeded"
            assert [event.event for event in events].count("started") == 1
            assert any("The engine is down." in e.data for e in events if e.event == "waiting")
        assert health(backend).is_success


def test_the_wait_is_bounded_and_costs_no_quota(scripted, tmp_path):
    (tmp_path / "course.toml").write_text("course.quotas.student_runs_per_hour = 1")
    settings = {"engine_wait_s": 0.5, "class_code": CODE, "config": tmp_path / "course.toml"}
    with InProcessBackend(scripted.with_settings(**settings)) as backend:
        students = [join(backend) for _ in range(3)]
        Instructor(backend).pause()
        runs = [student.submit(fresh=True) for student in students]
        backend.runner.fault = "down"
        Instructor(backend).pause(False)
        errors = [backend.wait_for(run, "end")["error"] for run in runs]
        assert {(each["code"], each["message"]) for each in errors} == {
            ("host", "The engine is down.")
        }
        assert refusal(students[0].ask()) == (503, "unsupported_host")
        backend.runner.fault = None
        until(lambda: health(backend).is_success, "another look")
        assert backend.wait_for(students[0].submit(), "end")["status"] == "succeeded"


def test_silence_is_blamed_on_the_engine_only_if_it_is_the_engines(scripted):
    with InProcessBackend(scripted.with_settings(deadline_grace_s=1)) as backend:
        assert backend.finish(act="silent")["error"]["code"] == "deadline"
        backend.runner.fault = "hung"
        run = backend.submit()
        backend.wait_for(run, "waiting")
        backend.runner.fault = None
        assert backend.wait_for(run, "end")["status"] == "succeeded"


def test_health_finds_an_engine_that_went_while_no_run_was_looking(scripted):
    with InProcessBackend(scripted) as backend:
        backend.runner.fault = "down"
        assert refusal(health(backend)) == (503, "unsupported_host")
        backend.runner.fault = None
        until(lambda: health(backend).is_success, "another look")


@pytest.mark.parametrize("is_large", [False, True])
def test_a_damaged_database_is_named_and_holds_no_slot(scripted, monkeypatch, is_large):
    """A large one is not checked at the start, so a run comes upon the damage."""
    with open_store(scripted) as store:
        store_run(store, days_old=0)
    zero_root_page(scripted.installation.database, "results")
    if is_large:
        monkeypatch.setattr(store_module, "CHECKED_AT_OPEN_BYTES", 0)
    with InProcessBackend(scripted) as backend:
        if is_large:
            error = backend.finish()["error"]
            assert (error["code"], "is damaged" in error["message"]) == ("storage", True)
            assert Instructor(backend).queue() == []
        for answer in (health(backend), Person(backend).ask()):
            assert refusal(answer) == (503, "storage")
            assert "ringside restore" in answer.text
        assert "is damaged" in backend.output
        assert "FAIL Data" in scripted.ringside("doctor").stdout


@pytest.mark.parametrize("what", ["folder", "ringside.sqlite", "ringside.sqlite-wal"])
def test_a_vanished_database_takes_nothing_more(scripted, what):
    folder = scripted.installation.data_dir
    with InProcessBackend(scripted.with_settings(class_code=CODE)) as backend:
        student = join(backend)
        held = student.submit(act="hold")
        backend.wait_for(held, "sample")
        shutil.rmtree(folder) if what == "folder" else (folder / what).unlink()
        for answer in (
            health(backend),
            student.ask(),
            Person(backend).post("/class/join", code=CODE, name="Student"),
            student.post("/class/predictions", question="q", choice=0),
        ):
            assert refusal(answer) == (503, "storage")
            assert "deleted or moved" in answer.text
        assert student.cancel(held)["status"] == "cancelled"
        doctor = scripted.with_settings(port=backend.api.base_url.port).ringside("doctor").stdout
        assert "ringside restore" in next(x for x in doctor.splitlines() if "FAIL Data" in x)


def test_a_bug_at_a_runs_end_is_logged_and_frees_the_slot(scripted):
    ended = RunWriter.ended

    def fail_on_success(writer, outcome):
        assert outcome.status != "succeeded"
        ended(writer, outcome)

    with InProcessBackend(scripted) as backend:
        with mock.patch.object(RunWriter, "ended", fail_on_success):
            assert backend.finish()["error"]["code"] == "bug"
        assert backend.finish()["status"] == "succeeded"
        assert "AssertionError" in backend.output
        backend.forget_output()


def test_a_background_task_does_not_die_in_silence(caplog):
    async def chore():
        raise ValueError

    async def scenario():
        task = logs.background(chore(), "sweeping")
        await asyncio.wait([task])
        return caplog.text

    assert "Ringside failed while sweeping" in asyncio.run(scenario())
