"""Engines behind RINGSIDE_ENGINE_SOCKET. deploy/tests/compose has the backend in a container."""

import asyncio
import socket
import tempfile
from pathlib import Path

import pytest

from rig import podman
from rig.backend import Backend
from ringside.errors import HostProblem
from ringside.runner.base import RunnerFault
from ringside.runner.engine import own_container
from ringside.runner.engine.service_engine import engine_behind

CONTAINER_ID = "0123456789abcdef" * 4


@pytest.fixture
def path():
    # Not under pytest's folder: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "socket")


def leave_dead_socket(path: Path) -> None:
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))


@pytest.mark.parametrize(
    ("prepare", "reason"),
    [
        (lambda _: None, "there is no such file"),
        (Path.mkdir, "it is not a socket"),
        (leave_dead_socket, "it refused the connection"),
    ],
)
def test_a_socket_that_does_not_work_is_named_and_no_other_engine_is_tried(
    instance, path, prepare, reason
):
    prepare(path)
    result = instance.with_settings(runner="auto", engine_socket=path).ringside("run", "trial")
    assert result.returncode == 3
    assert f"{path} ({reason})" in result.stderr


@pytest.mark.parametrize("answer", [b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", b"hello\n"])
def test_another_kind_of_server_is_not_taken_for_an_engine(path, answer):
    async def reply(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(answer)
        writer.close()

    async def scenario():
        async with await asyncio.start_unix_server(reply, path):
            await engine_behind(path, "auto")

    with pytest.raises(HostProblem, match="RINGSIDE_ENGINE_SOCKET"):
        asyncio.run(scenario())


def test_the_socket_decides_the_engine_and_must_agree_with_the_runner(docker_instance):
    address = docker_instance.environment["DOCKER_HOST"]
    instance = docker_instance.with_settings(engine_socket=address.removeprefix("unix://"))
    instance = instance.with_environment(DOCKER_HOST="unix:///nonexistent/docker.sock")
    assert (
        "ok   Engine    Docker" in instance.with_settings(runner="auto").ringside("doctor").stdout
    )
    assert "is Docker's socket" in instance.with_settings(runner="podman").ringside("doctor").stdout


def test_podmans_service_runs_a_lab_and_reports_its_limits(instance, toolchain, tmp_path):
    if reason := podman.why_no_service():
        pytest.skip(reason)
    with podman.podman_service(toolchain) as daemon:
        instance = instance.with_settings(engine_socket=daemon.socket)
        assert "put its client, podman, on PATH" in instance.ringside("doctor").stdout
        (tmp_path / "podman").symlink_to(toolchain / "bin/podman-remote")
        instance = instance.with_environment(PATH=f"{tmp_path}:{instance.environment['PATH']}")
        with Backend(instance) as backend:
            assert backend.finish()["status"] == "succeeded"
            assert backend.finish(act="eat")["error"]["code"] == "out_of_memory"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"/var/lib/docker/containers/{CONTAINER_ID}/hostname", CONTAINER_ID),
        (f"/containers/storage/overlay-containers/{CONTAINER_ID}/userdata/hostname", CONTAINER_ID),
        ("/etc/hostname", None),
    ],
)
def test_a_container_finds_its_own_id(source, expected, tmp_path, monkeypatch):
    (tmp_path / "mountinfo").write_text(f"9 8 0:7 {source} /etc/hostname rw - tmpfs tmpfs rw\n")
    monkeypatch.setattr(own_container, "MOUNTINFO", tmp_path / "mountinfo")
    assert own_container.own_id() == expected


def test_a_path_is_found_through_its_innermost_mount_or_not_at_all():
    sources = {Path("/data"): Path("/outer"), Path("/data/a"): Path("/inner")}
    assert own_container.through_mounts(Path("/data/a/b/c"), sources) == Path("/inner/b/c")
    assert own_container.through_mounts(Path("/data/ab"), sources) == Path("/outer/ab")
    with pytest.raises(RunnerFault, match="on no volume"):
        own_container.through_mounts(Path("/database/a"), sources)
