"""When something breaks under a class, that run gets a clear error, and the next run works."""

import errno
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest

from rig import trial
from rig.backend import Backend
from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, Person, join, refusal
from rig.relay import Relay
from rig.waiting import TIMEOUT_S, until

SEVEN_MEGABYTES = {"samples": 700, "padding_bytes": 10_000}


def ending(backend: Backend, run: dict) -> dict:
    """The run, once its stream and its document agree that it has ended, and how."""
    events = backend.events(run)
    run = backend.get(run)
    assert [int(event.id) for event in events] == list(range(1, len(events) + 1))
    assert events[-1].json() == {"status": run["status"], "error": run["error"]}
    return run


def runs_again(student: Person) -> bool:
    return ending(student.backend, student.submit())["status"] == "succeeded"


@pytest.fixture(scope="module")
def backend(podman_instance, one_slot, tmp_path_factory):
    """`samples` sets the deadline, so that only the run that asks for a short one has it."""
    folder, lab = tmp_path_factory.mktemp("faults"), trial.manifest()
    lab["estimates"]["seconds"] = [[0.25, "samples"]]
    lab["params"]["samples"]["default"] = 100
    instance = podman_instance.with_launcher(*one_slot).with_settings(
        data_dir=folder / "data",
        labs_dir=trial.write_catalogue(folder / "labs", lab),
        class_code=CODE,
        deadline_grace_s=1,
    )
    with Backend(instance) as backend:
        yield backend


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"act": "deaf", "samples": 1}, "deadline"),
        ({"act": "eat"}, "out_of_memory"),
        ({"act": "flood"}, "output_limit"),
    ],
    ids=["hangs", "out_of_memory", "floods"],
)
def test_a_lab_that_breaks_costs_neither_the_next_in_line_nor_the_students_turn(
    backend, params, code
):
    unlucky = join(backend)
    broken, waiting = unlucky.submit(**params), join(backend).submit()
    broken = ending(backend, broken)
    again = unlucky.submit(samples=101)
    assert [ending(backend, run)["status"] for run in (waiting, again)] == ["succeeded"] * 2
    assert backend.instance.containers() == []
    if code == "out_of_memory" and "no_memory_cgroup" in str(broken["warnings"]):
        pytest.skip("this engine has no memory cgroup")
    assert broken["error"]["code"] == code


@pytest.fixture
def in_process(scripted):
    with InProcessBackend(scripted.with_settings(class_code=CODE)) as backend:
        yield backend


def test_a_client_that_never_reads_holds_up_nobody_and_can_still_catch_up(in_process):
    student = join(in_process)
    run = student.submit(**SEVEN_MEGABYTES)
    # The run's events are more than the two kernel buffers can hold.
    small_window = [(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)]
    transport = httpx.HTTPTransport(socket_options=small_window)
    with (
        httpx.Client(
            base_url=in_process.api.base_url, transport=transport, timeout=TIMEOUT_S
        ) as deaf,
        deaf.stream("GET", f"/runs/{run['id']}/events") as stalled,
    ):
        assert stalled.status_code == 200
        assert ending(in_process, run)["status"] == "succeeded"
        assert runs_again(student)
        # Kept, since dropping the iterator would close the connection.
        lines = stalled.iter_lines()
        last_id = next(line for line in lines if line.startswith("id: "))[4:]
    rest = [event.event for event in in_process.events(run, after=last_id)]
    assert (rest.count("sample"), rest[-1]) == (SEVEN_MEGABYTES["samples"], "end")


@contextmanager
def engine_socket(path: Path, daemon: str):
    """To its clients, the daemon is down whenever this is not open."""

    def connect() -> socket.socket:
        end = socket.socket(socket.AF_UNIX)
        end.connect(daemon.removeprefix("unix://"))
        return end

    path.unlink(missing_ok=True)
    with Relay(socket.create_server(str(path), family=socket.AF_UNIX), connect):
        yield


def test_an_engine_that_goes_down_costs_only_the_run_under_way(docker_instance, one_slot, tmp_path):
    direct = docker_instance.with_settings(data_dir=tmp_path, class_code=CODE)
    daemon = direct.environment["DOCKER_HOST"]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as up:
        path = Path(folder, "socket")
        instance = direct.with_launcher(*one_slot)
        up.enter_context(engine_socket(path, daemon))
        with Backend(instance.with_environment(DOCKER_HOST=f"unix://{path}")) as backend:
            student = join(backend)
            running, waiting = student.submit(act="deaf"), join(backend).submit()
            backend.wait_for(running, "sample")
            up.close()

            assert ending(backend, running)["error"]["code"] == "engine"
            assert backend.wait_for(waiting, "waiting")["status"] == "queued"
            assert "start its daemon" in backend.api.get("/health").json()["error"]["message"]
            assert len(direct.containers()) == 1

            up.enter_context(engine_socket(path, daemon))
            assert ending(backend, waiting)["status"] == "succeeded"
            until(lambda: not direct.containers(), "the stranded container to go")

            # With no run to come upon it, and then with one that does.
            up.close()
            until(lambda: backend.api.get("/health").is_error, "the engine to be missed")
            up.enter_context(engine_socket(path, daemon))
            until(lambda: backend.api.get("/health").is_success, "another look at the engine")
            up.close()
            unlucky = student.submit()
            assert backend.wait_for(unlucky, "waiting")["status"] == "running"
            up.enter_context(engine_socket(path, daemon))
            assert ending(backend, unlucky)["status"] == "succeeded"


def test_a_killed_client_is_the_engines_fault_and_not_an_exit_code_of_the_labs(backend):
    run = join(backend).submit(act="hold")
    backend.wait_for(run, "sample")
    pid = backend.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    [client] = [c for c in children if b"--name=" in Path(f"/proc/{c}/cmdline").read_bytes()]
    os.kill(int(client), signal.SIGKILL)
    error = ending(backend, run)["error"]
    assert (error["code"], "killed by signal 9" in error["message"]) == ("engine", True)


@pytest.fixture
def small_disk(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("mounting needs root")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path], check=True)
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(disk: Path, *, leave_bytes: int = 0) -> Path:
    filler = disk / "filler"
    with filler.open("ab", buffering=0) as file:
        with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
            file.writelines(bytes(2**20) for _ in range(20))
        file.truncate(file.tell() - leave_bytes)
    return filler


def test_a_full_disk_fails_the_run_and_refuses_more_until_there_is_room(
    podman_instance, small_disk
):
    instance = podman_instance.with_settings(data_dir=small_disk / "data", class_code=CODE)
    with Backend(instance) as backend:
        student = join(backend)
        assert runs_again(student)
        filler = fill(small_disk, leave_bytes=2**20)
        instructor = Instructor(backend)
        instructor.pause()
        runs = [each.submit(**SEVEN_MEGABYTES, fresh=True) for each in (student, join(backend))]
        instructor.pause(False)
        for each in runs:
            run = ending(backend, each)
            assert run["error"]["code"] == "storage"
            assert "check the disk" in run["error"]["message"]
        assert instance.containers() == []

        # The database's log may have a little room of its own left.
        fill(small_disk)
        newcomer = Person(backend)
        until(lambda: newcomer.post("/class/join", code=CODE, name="Student").is_error, "no room")
        refused = student.ask()
        assert refusal(refused) == (503, "storage")
        assert int(refused.headers["Retry-After"]) > 0
        assert backend.get(run) == run
        assert refusal(backend.api.get("/health")) == (503, "storage")

        filler.unlink()
        assert runs_again(student)
