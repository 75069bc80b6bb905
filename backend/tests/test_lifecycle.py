"""No container outlives its run, and no run is lost, however the backend ends."""

import os
import signal
from pathlib import Path

import pytest

from rig import trial
from rig.backend import Backend
from rig.waiting import TIMEOUT_S, until


@pytest.fixture
def instance(engine_instance, one_slot):
    return engine_instance.with_launcher(*one_slot)


@pytest.fixture
def any_instance(runner_instance, one_slot):
    return runner_instance.with_launcher(*one_slot)


def command_line(pid: int | str) -> str:
    """Empty once the process has exited."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_text()
    except OSError:
        return ""


def children(backend) -> dict[int, str]:
    pid = backend.process.pid
    pids = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return {int(child): command_line(child) for child in pids}


def kill_with_cleaner(backend) -> None:
    """As a service manager might: nothing of Ringside's is left to clear up."""
    (cleaner,) = (pid for pid, words in children(backend).items() if "ringside-cleaner" in words)
    os.kill(cleaner, signal.SIGKILL)
    backend.stop(signal.SIGKILL)


def test_a_lab_that_hangs_is_stopped_at_its_deadline(any_instance):
    with Backend(any_instance.with_settings(deadline_grace_s=1)) as backend:
        error = backend.finish(act="deaf")["error"]
        assert (error["kind"], error["code"]) == ("timeout", "deadline")
        assert any_instance.containers() == []


def test_ctrl_c_ends_the_run_closes_open_streams_and_keeps_the_queue(any_instance):
    with Backend(any_instance) as backend:
        running, waiting = backend.hold("deaf"), backend.submit()
        with backend.stream(running) as live, backend.stream(waiting) as idle:
            os.killpg(backend.process.pid, signal.SIGINT)
            assert backend.process.wait(TIMEOUT_S) == 0
            assert list(live)[-1].json()["error"]["code"] == "interrupted"
            assert [event.event for event in idle] == ["queued"]
    assert any_instance.containers() == []
    with Backend(any_instance) as backend:
        assert backend.wait_for(waiting, "end")["status"] == "succeeded"


def test_after_kill_9_the_container_goes_and_every_run_reaches_one_end(instance):
    with Backend(instance) as backend:
        running = backend.hold("deaf")
        waiting, unwanted = backend.submit(act="hold"), backend.submit()
        backend.stop(signal.SIGKILL)
    until(lambda: not instance.containers(), "the container to go")

    with Backend(instance) as backend:
        assert backend.get(running)["error"]["code"] == "interrupted"
        assert backend.cancel(unwanted)["status"] == "cancelled"
        backend.wait_for(waiting, "sample")
        assert backend.cancel(waiting)["status"] == "cancelled"
        for run in (running, waiting, unwanted):
            events = backend.events(run)
            assert [int(event.id) for event in events] == list(range(1, len(events) + 1))
            assert events[-1].event == "end"


def test_kill_9_while_the_container_is_being_created_leaves_nothing(instance):
    with Backend(instance) as backend:
        backend.submit(act="deaf")
        started = until(
            lambda: len(found := children(backend)) == 2 and found, "the engine's client"
        )
        backend.stop(signal.SIGKILL)
    until(lambda: not any(map(command_line, started)), "the client and the cleaner to exit")
    assert instance.containers() == []


def test_the_lifeline_alone_ends_a_lab_and_a_start_sweeps_only_its_own(instance, tmp_path):
    with Backend(instance) as backend:
        backend.hold()
        kill_with_cleaner(backend)
    until(lambda: not instance.containers(running=True), "the lab to end")
    assert len(instance.containers()) == 1

    # The control: a lab that ignores its lifeline stays, until its own installation starts again.
    other = instance.with_settings(data_dir=tmp_path)
    with Backend(other) as backend:
        assert len(instance.containers()) == 1
        backend.hold("deaf")
        kill_with_cleaner(backend)
    with Backend(instance):
        assert instance.containers() == []
        assert len(other.containers(running=True)) == 1
    with Backend(other):
        assert other.containers() == []


def test_a_later_container_goes_too_by_cleaner_sweep_or_deadline(instance, tmp_path):
    pair = trial.of_containers("pair", {"name": "first"}, {"name": "actor"})
    instance = instance.with_settings(labs_dir=trial.write_catalogue(tmp_path, pair))
    with Backend(instance) as backend:
        backend.hold_last("pair", "deaf")
        backend.stop(signal.SIGKILL)
    until(lambda: not instance.containers(), "the container to go")

    with Backend(instance) as backend:
        backend.hold_last("pair", "deaf")
        kill_with_cleaner(backend)
    assert len(instance.containers()) == 1

    with Backend(instance.with_settings(deadline_grace_s=1)) as backend:
        assert instance.containers() == []
        assert backend.finish("pair", act="deaf")["error"]["code"] == "deadline"
        assert instance.containers() == []


def test_podman_ends_a_hung_lab_that_nothing_else_is_left_to_end(podman_instance, tmp_path):
    # The deadline starts before the container, which must be up well inside it.
    instance = podman_instance.with_settings(data_dir=tmp_path, deadline_grace_s=10)
    with Backend(instance) as backend:
        backend.hold("deaf")
        kill_with_cleaner(backend)
    assert instance.containers(running=True)
    until(lambda: not instance.containers(running=True), "the engine's timeout")
    instance.ask_engine("rm", *instance.containers())


def test_a_waiting_run_that_its_lab_no_longer_allows_is_ended(podman_instance, one_slot, tmp_path):
    instance = podman_instance.with_launcher(*one_slot)
    instance = instance.with_settings(data_dir=tmp_path / "data")
    with Backend(instance) as backend:
        backend.hold()
        waiting = backend.submit(samples=100)
    tighter = trial.manifest()
    tighter["params"]["samples"]["max"] = 10
    labs_dir = trial.write_catalogue(tmp_path / "labs", tighter)
    with Backend(instance.with_settings(labs_dir=labs_dir)) as backend:
        error = backend.get(waiting)["error"]
        assert error["code"] == "lab_changed"
        assert "from 1 to 10" in error["message"]
