"""The demo, its health check, and clients that we did not write."""

import base64
import contextlib
import ctypes
import json
import os
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from bench import lab
from harness import (
    connect,
    echo,
    eventually,
    in_namespace,
    is_refused,
    needs_namespaces,
    with_locked_memory,
)

ANY_PORTS = [f"--{name}-port=0" for name in ("grpc", "uring", "asio", "health")]
PTRACE_SEIZE, PTRACE_INTERRUPT, PTRACE_DETACH, WAIT_ALL = 0x4206, 0x4207, 17, 0x40000000
HELLO = json.dumps({"payload": base64.b64encode(b"hello").decode()})


@pytest.fixture(params=["release", "sanitize"])
def demo(request):
    with lab.serving(*ANY_PORTS, "--drain-ms=15000", variant=request.param, listeners=4) as server:
        yield server


def health(demo):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = direct.open(f"http://127.0.0.1:{demo.ports['healthz']}/healthz", timeout=30)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


def grpcurl(demo, *args, data=None):
    flags = ["-plaintext", *(["-d", data] if data else [])]
    return lab.output_of("grpcurl", *flags, f"127.0.0.1:{demo.ports['grpc']}", *args)


@contextlib.contextmanager
def frozen(pid, names):
    """Stops the named threads of our own child, and leaves its others running."""
    libc = ctypes.CDLL(None)
    tasks = Path(f"/proc/{pid}/task").iterdir()
    threads = [int(task.name) for task in tasks if (task / "comm").read_text().strip() in names]
    assert threads
    for thread in threads:
        assert libc.ptrace(PTRACE_SEIZE, thread, None, None) == 0
        libc.ptrace(PTRACE_INTERRUPT, thread, None, None)
        os.waitpid(thread, WAIT_ALL)
    try:
        yield
    finally:
        for thread in threads:
            libc.ptrace(PTRACE_DETACH, thread, None, None)


def test_the_demo_uses_the_documented_ports_on_loopback():
    with lab.serving(listeners=4) as demo:
        assert demo.ports == {"grpc": 50051, "uring": 9000, "asio": 9001, "healthz": 18403}
        for port in demo.ports.values():
            with pytest.raises(ConnectionRefusedError):
                connect(port, host="127.0.0.2")
        second = subprocess.run(
            [lab.program(), "serve"], capture_output=True, text=True, timeout=30
        )
        assert second.returncode == 1
        assert "is another demo running?" in second.stderr


@pytest.mark.parametrize(
    ("name", "threads"),
    [("uring", {"uring"}), ("asio", {"asio"}), ("grpc", {"event_engine", "lifeguard"})],
)
def test_health_is_green_only_while_every_server_answers(demo, name, threads):
    all_well = (200, "grpc: ok\nuring: ok\nasio: ok\n")
    eventually(lambda: health(demo) == all_well)
    with frozen(demo.process.pid, threads):
        status, body = health(demo)
    assert status == 503
    assert f"{name}: no answer" in body
    eventually(lambda: health(demo) == all_well)


def test_eager_health_checks_do_not_use_up_locked_memory():
    with lab.serving(*ANY_PORTS, under=with_locked_memory(4 << 20), listeners=4) as demo:
        statuses = [health(demo)[0] for _ in range(200)]
    # A check gives up after half a second, so each stall of the machine may cost one.
    assert statuses.count(200) >= 198


def test_health_is_red_while_draining(demo):
    with connect(demo.ports["uring"]) as client:
        assert echo(client, b"before") == b"before"
        demo.process.terminate()
        eventually(lambda: is_refused(demo.ports["uring"]) and is_refused(demo.ports["grpc"]))
        status, body = health(demo)
        assert (status, body.splitlines()[0]) == (503, "draining")
        assert echo(client, b"after") == b"after"


def test_grpcurl_finds_and_calls_the_services_by_reflection(demo):
    assert "ringside.v1.Echo" in grpcurl(demo, "list").split()
    assert json.loads(grpcurl(demo, "ringside.v1.Echo/Echo", data=HELLO)) == json.loads(HELLO)
    for service in ("", "ringside.v1.Echo"):
        answer = grpcurl(demo, "grpc.health.v1.Health/Check", data=json.dumps({"service": service}))
        assert json.loads(answer) == {"status": "SERVING"}


def test_ghz_loads_the_echo_by_reflection(demo):
    call = ["--insecure", "--call=ringside.v1.Echo/Echo", f"--data={HELLO}", "--format=json"]
    report = lab.output_of("ghz", *call, "--total=500", f"127.0.0.1:{demo.ports['grpc']}")
    assert json.loads(report)["statusCodeDistribution"] == {"OK": 500}


@pytest.mark.parametrize(("name", "on_ring"), [("asio", True), ("uring", True), ("epoll", False)])
def test_a_server_moves_its_bytes_by_the_interface_that_it_is_named_for(name, on_ring):
    echoes = 100
    with lab.serving(f"--server={name}") as server, connect(server.port) as client:
        for _ in range(echoes):
            assert echo(client, b"ping") == b"ping"
        fds = Path(f"/proc/{server.process.pid}/fd").iterdir()
        kinds = {str(fd.readlink()): fd.name for fd in fds}
        assert ("anon_inode:[eventpoll]" in kinds) != on_ring
        assert ("anon_inode:[io_uring]" in kinds) == on_ring
        if on_ring:
            # The kernel's own count: a receive and a send completed on the ring for each echo.
            info = Path(f"/proc/{server.process.pid}/fdinfo/{kinds['anon_inode:[io_uring]']}")
            eventually(lambda: completions(info.read_text()) >= 2 * echoes)


@pytest.mark.parametrize("name", ["uring", "coro"])
def test_an_idle_server_does_not_count_as_iowait(name):
    if tuple(map(int, os.uname().release.split(".")[:2])) < (6, 15):
        pytest.skip("a ring can opt out of iowait only since Linux 6.15")

    def tasks_in_iowait():
        return int(Path("/proc/stat").read_text().split("procs_blocked")[1].split()[0])

    copies = 6
    with contextlib.ExitStack() as stack:
        for _ in range(copies):
            server = stack.enter_context(lab.serving(f"--server={name}"))
            stat = Path(f"/proc/{server.process.pid}/stat")
            eventually(lambda stat=stat: ") S " in stat.read_text())
        eventually(lambda: tasks_in_iowait() < copies)


def completions(fdinfo):
    return int(fdinfo.split("\nCqTail:")[1].split()[0]) if "CqTail" in fdinfo else 0


@pytest.mark.parametrize("name", ["epoll", "asio", "uring", "grpc"])
def test_host_chooses_the_address(name):
    with lab.serving(f"--server={name}", "--host=127.0.0.2") as server:
        protocol = "grpc" if name == "grpc" else "tcp"
        command = lab.load_command(
            server.port, host="127.0.0.2", protocol=protocol, duration_s=0.05
        )
        assert json.loads(lab.output_of(*command))["requests"] > 0
        assert is_refused(server.port)


@needs_namespaces
@pytest.mark.parametrize(
    ("name", "listens", "asked"),
    [
        ("epoll", "::1", "twice"),
        ("epoll", "127.0.0.1", "twice"),
        ("epoll", "twice", "127.0.0.1"),
        ("asio", "six", "[::1]"),
        ("grpc", "[::1]", "six"),
    ],
)
def test_a_host_is_a_name_or_an_address_and_each_of_its_addresses_is_tried(
    tmp_path, name, listens, asked
):
    hosts = tmp_path / "hosts"
    hosts.write_text("127.0.0.1 twice\n::1 twice six\n")
    with_hosts = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"']
    under = [*in_namespace({}), *with_hosts, hosts]
    with lab.serving(f"--server={name}", f"--host={listens}", under=under) as server:
        beside = ["nsenter", f"--target={server.process.pid}", "-U", "-n", "-m"]
        protocol = "grpc" if name == "grpc" else "tcp"
        command = lab.load_command(server.port, host=asked, protocol=protocol, duration_s=0.05)
        row = json.loads(lab.output_of(*beside, "--preserve-credentials", *command))
    assert row["requests"] > 0


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ("serve --server kqueue", "choose from grpc, uring"),
        ("serve --host [example]", "cannot resolve 'example'"),
        ("load --port 1 --host a..b", "cannot resolve 'a..b'"),
        ("serve --server epoll --port 70000", "not from 0 to 65535"),
        ("serve --port 9000", "--port requires --server"),
        ("load --port 1 --duration-s nan", "--duration-s: nan is not from"),
        ("load --port 1 --conns -1", "not from 1 to 10000"),
        ("run four-servers", "choose from accept-backlog, bpf-coroutines, coroutines"),
        ("run reuseport --container third", "choose from migrate-off, migrate-on"),
        ("run reuseport --run-id a/b", "1 to 64 letters, digits or hyphens"),
        ("run three-servers --set conns=2001", "conns must be a whole number from 1 to 2000"),
        ("run three-servers --set mode=ajar", "mode must be one of closed, open, sweep"),
        ("run three-servers --set con=1", "with a NAME from conns"),
        ("run three-servers --cpus 4095", "CPU 4095 is not among those allowed"),
    ],
)
def test_bad_arguments_are_named(args, said):
    done = subprocess.run(
        [lab.program(), *args.split()], capture_output=True, text=True, timeout=30
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr
