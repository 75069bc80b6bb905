"""The stack, less LGTM, from the image that compose.yml builds."""

import json
import os
import re

import pytest

from compose_stack import BASE_PATH, IMAGE, PORT, call
from rig import trial
from rig.waiting import until
from ringside import checkout

# Whichever test comes first waits for the build, which has a limit of its own.
pytestmark = pytest.mark.timeout(3600)

ENGINES = ["docker", "podman_as_root"]
on_each_engine = pytest.mark.parametrize("stack", ENGINES, indirect=True)
rootless_too = pytest.mark.parametrize("stack", [*ENGINES, "rootless_podman"], indirect=True)

SHORT = {"conns": 4, "duration_s": 1}
LONG = {"conns": 1, "duration_s": 30}
LAST_CPU = str(max(os.sched_getaffinity(0)))

# Stands where LGTM would, takes each request and answers none.
SILENT_COLLECTOR = """
import signal, socket, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
listener, held = socket.create_server(("", 4318)), []
while True:
    held.append(listener.accept()[0])
    print(held[-1].makefile(errors="replace").readline(), flush=True)
"""


def codes(run: dict) -> set[str]:
    return {warning["code"] for warning in run["warnings"]}


def assert_measured(run: dict) -> None:
    assert run["status"] == "succeeded", run["error"]
    assert {row["name"] for row in run["rows"]} == {"grpc", "uring", "asio", "epoll"}
    assert all(row["req_per_s"] > 0 and row["errors"] == 0 for row in run["rows"])


def start_long_run(site) -> dict:
    run = site.submit("three-servers", **LONG)
    site.wait_for(run, "sample")
    return run


@rootless_too
def test_a_lab_runs_with_lgtm_absent_and_the_engine_calls_the_site_healthy(stack):
    """Podman's default profile blocks io_uring, so on Podman this shows that ours is in force."""
    with stack.up() as site:
        run = site.finish("three-servers", **SHORT)
        until(lambda: stack.health("site")["Status"] == "healthy", "the health check")
        assert stack.labs() == []
    assert_measured(run)
    assert run["environment"]["engine"].startswith(stack.kind)
    assert run["environment"]["rootless"] is stack.rootless
    assert "telemetry_undelivered" in codes(run)
    assert run["links"][0]["url"].startswith("http://localhost:3000/d/")
    # Without systemd, a rootless engine has no cgroups, and the run must say so.
    assert ("no_memory_cgroup" in codes(run)) is stack.rootless
    assert "low_file_limit" not in codes(run)


@rootless_too
def test_without_the_io_uring_calls_in_our_profile_no_ring_can_be_made(stack):
    """Old Docker allows io_uring by default, so on Docker only this shows the same."""
    labs_dir = trial.write_catalogue(stack.daemon.socket.parent / "labs", allow_io_uring=False)
    mount = f"--volume={labs_dir}/image:/opt/ringside/labs/image:ro"
    try:
        doctor = stack.compose("run", "--rm", mount, "site", "ringside", "doctor", check=False)
    finally:
        stack.compose("down", "--volumes")
    assert doctor.returncode == 3, doctor.stdout + doctor.stderr
    assert "ok   Engine" in doctor.stdout
    assert re.search(r"FAIL Labs .*three-servers.*seccomp", doctor.stdout)


@on_each_engine
def test_stopping_ends_the_run_under_way_and_a_new_container_still_has_it(stack):
    stack = stack.with_variables(RINGSIDE_LAB_CPUS=LAST_CPU)
    with stack.up() as site:
        run = start_long_run(site)
        (lab,) = json.loads(stack.docker("inspect", *stack.labs()))
        assert (lab["HostConfig"]["CpusetCpus"], lab["Mounts"]) == (LAST_CPU, [])
        assert lab["Config"]["User"] == "10000:10000"

        stack.compose("stop")
        assert stack.inspect("site")["State"]["ExitCode"] == 0
        assert stack.labs() == []

        stack.compose("down")
        stack.start(site)
        assert site.get(run)["error"]["code"] == "interrupted"


@on_each_engine
def test_a_lab_does_not_outlive_a_killed_backend(stack):
    with stack.up() as site:
        start_long_run(site)
        stack.compose("kill", "site")
        until(lambda: not stack.labs(running=True), "the lab to notice")
        stack.start(site)
        assert stack.labs() == []


@on_each_engine
def test_a_lab_runs_while_lgtm_is_up_and_never_answers(stack):
    """All of the service is as shipped but its image and its program."""
    command = ["bash", "/ringside/start.sh", "python", "-c", SILENT_COLLECTOR]
    stack = stack.with_override("lgtm", image=IMAGE, pull_policy="never", command=command)
    with stack.up("lgtm") as site:
        run = site.finish("three-servers", **SHORT)
        assert "POST /v1/metrics" in stack.compose("logs", "lgtm").stdout
        password = stack.compose("exec", "lgtm", "cat", "/data/admin-password").stdout
    assert_measured(run)
    assert "telemetry_undelivered" in codes(run)
    assert len(password.strip()) >= 32


def test_the_commands_in_the_docs_back_up_and_restore_the_runs(docker, tmp_path):
    docs = (checkout.ROOT / "docs/compose.md").read_text()
    back_up, restore = re.findall(r"^docker run .*runs\.tar$", docs, re.MULTILINE)
    env = {"DOCKER_HOST": docker.daemon.address}
    with docker.up() as site:
        run = site.cancel(start_long_run(site))
        docker.compose("stop")
        call("env", f"--chdir={tmp_path}", "sh", "-c", back_up, env=env)
        docker.compose("down", "--volumes")
        docker.compose("create", "site")
        call("env", f"--chdir={tmp_path}", "sh", "-c", restore, env=env)
        docker.start(site)
        assert site.get(run)["status"] == "cancelled"


def test_the_site_is_served_under_its_sub_path_from_a_locked_down_container(docker):
    with docker.up() as site:
        page = site.api.get(f"{site.url}labs/three-servers/").raise_for_status().text
        paths = set(re.findall(r'(?:href|src)="(/[^"#]*)', page))
        assert any("/_astro/" in path for path in paths)
        for path in paths:
            assert path.startswith(BASE_PATH)
            site.api.get(f"http://127.0.0.1:{PORT}{path}").raise_for_status()

        status = docker.compose("exec", "site", "cat", "/proc/1/status").stdout
        for line in ("Name:\tpython", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"):
            assert f"{line}\n" in status
        write = docker.compose("exec", "site", "touch", "/opt/ringside/file", check=False)
        assert "Read-only" in write.stderr

        link = docker.compose("exec", "site", "ringside", "instructor").stdout
        assert f"{BASE_PATH}/class/#secret=" in link


def test_the_image_holds_no_build_tool_but_the_files_of_the_exercises_compiler(docker):
    find = ["find", "/opt", "/usr", "-xtype", "f", "-executable"]
    listing = docker.docker("run", "--rm", "--network=none", IMAGE, *find)
    own = [path for path in listing.splitlines() if "/build/compiler/" not in path]
    names = set(map(os.path.basename, own))
    assert "/cc1plus" in listing
    assert {"python", "docker", "podman", "ringside-lab"} <= names
    assert not names & {"cc1plus", "g++", "gcc", "cmake", "node", "npm", "uv", "micromamba"}


def test_with_the_wrong_socket_the_site_serves_and_the_health_check_gives_the_fix(docker):
    file = docker.daemon.socket.with_name("no-socket")
    file.touch()
    stack = docker.with_variables(RINGSIDE_ENGINE_SOCKET=file)
    with stack.up() as site:
        site.api.get(site.url).raise_for_status()
        check = stack.compose("exec", "site", "ringside-healthcheck", check=False)
    assert check.returncode == 1
    assert "it is not a socket" in check.stdout
    assert "RINGSIDE_ENGINE_SOCKET" in check.stdout


def test_a_second_project_on_the_engine_leaves_the_labs_of_the_first_alone(docker):
    other = docker.with_variables(COMPOSE_PROJECT_NAME="other", RINGSIDE_PORT=PORT + 1)
    with docker.up() as site:
        start_long_run(site)
        (lab,) = docker.labs()
        try:
            other.compose("up", "--detach", "site")
            greeting = f"Ringside is at http://127.0.0.1:{PORT + 1}{BASE_PATH}/"
            until(lambda: greeting in other.compose("logs").stdout, "the second backend")
        finally:
            other.compose("down", "--volumes")
        assert docker.labs(running=True) == [lab]
