"""network-path and its companions, on real engines. The "host" is a namespace made for each."""

import os
import shutil
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from rig import dockerd, netns
from rig.account import account_for, needs_account
from rig.backend import Backend
from rig.instance import Instance
from rig.waiting import until
from ringside import checkout
from ringside.runner.engine.client import Engine
from ringside.runner.engine.hardening import INSTALLATION_LABEL

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("ip"), reason="a stand-in host needs root and iproute2"
)

MIB = 1024 * 1024
# The counters also see headers, the warm-up, and the run-up to each bulk slice.
OVERHEAD = 2.5
HELPERS = ("pasta", "slirp4netns")


@pytest.fixture(scope="module")
def real(podman_instance, tmp_path_factory):
    return podman_instance.with_settings(
        labs_dir=checkout.ROOT / "labs",
        build_dir=os.environ["RINGSIDE_BUILD_DIR"],
        data_dir=tmp_path_factory.mktemp("data"),
        allow_host_network="true",
    )


@pytest.fixture
def podman(real):
    with netns.new_network():
        yield real


@pytest.fixture
def docker(real):
    if reason := dockerd.why_unavailable():
        pytest.skip(reason)
    with dockerd.docker_daemon() as daemon, daemon.network():
        reach = {"DOCKER_HOST": daemon.address, "HOME": real.environment["HOME"]}
        engine = Engine("docker", "Docker", shutil.which("docker"), reach)
        yield Instance(engine, real.environment | reach).with_settings(runner="docker")


def named(*words: str) -> list[Path]:
    """The lab's processes that were started on this stand-in host, with these arguments."""
    wanted = ["/bin/ringside-lab", *words]
    found = [path for path, line in netns.processes().items() if line[: len(wanted)] == wanted]
    return [path for path in found if was_started_here(path)]


def was_started_here(process: Path) -> bool:
    """A container's parent is the engine's monitor, which stays in the host's network."""
    with suppress(OSError):
        parent = (process / "status").read_text().split("\nPPid:")[1].split()[0]
        return netns.is_here(Path("/proc", parent))
    return False


def helpers(*names: str) -> list[Path]:
    """A rootless bridge has a helper too."""
    found = netns.processes().items()
    return [p for p, line in found if Path(line[0]).name in (names or HELPERS) and netns.is_here(p)]


def leftovers(instance: Instance) -> list:
    label = f"--filter=label={INSTALLATION_LABEL}={instance.installation.id}"
    networks = instance.ask_engine("network", "ls", "--quiet", label).split()
    return [*instance.containers(), *networks, *named("lend"), *helpers()]


def finish_watched(backend: Backend) -> tuple[dict, list[dict[str, int]]]:
    """The run, and the last counters seen in each companion's namespace."""
    seen = {}
    run = backend.submit("network-path")
    backend.wait_for(run, "sample")
    companions = named("lend")

    def has_ended() -> bool:
        for process in companions:
            with suppress(OSError):
                seen[process] = seen.get(process, {}) | netns.sent_bytes(process)
        return backend.get(run)["status"] != "running"

    until(has_ended, "the run", timeout_s=90)
    run = backend.get(run)
    assert run["status"] == "succeeded", run["error"]
    return run, list(seen.values())


def assert_crossed(run: dict, namespaces: list[dict[str, int]], *paths: str) -> None:
    rows = {row["name"]: row for row in run["rows"] if "unavailable" not in row}
    assert list(rows) == ["loopback", *paths], run["rows"]
    hosts = netns.sent_bytes(netns.OURS)
    # Only the host's namespace has had traffic on its loopback.
    others = [each for each in namespaces if each["lo"] == 0]
    assert len(others) == len(namespaces) - ("host" in paths)
    sent = sorted(max(each.values()) / MIB for each in others)
    # Both ends of the bridge, and the tap device of each helper.
    expected = sorted(rows[name]["payload_mib"] for name in ("bridge", *paths) if name != "host")
    assert len(sent) == len(expected)
    for counted, payload in zip(sent, expected, strict=True):
        assert payload <= counted < OVERHEAD * payload
    through_host = sum(rows[name]["payload_mib"] for name in paths if name != "bridge")
    assert 2 * through_host <= hosts["lo"] / MIB < 2 * OVERHEAD * through_host + 1
    for name in paths:
        assert (rows[name]["errors"], rows[name]["added_margin_us"] > 0) == (0, True)
        compared = [
            c["metric"]
            for c in run["comparisons"]
            if (c["row"], c["baseline"]) == (name, "loopback")
        ]
        assert compared == ["mean_us", "req_per_s", "mib_per_s"]


def reasons(run: dict) -> dict[str, str]:
    return {row["name"]: row["unavailable"] for row in run["rows"] if "unavailable" in row}


@contextmanager
def measuring(backend: Backend):
    run = backend.submit("network-path", duration_s=10)
    backend.wait_for(run, "sample")
    yield run


def test_podman_as_root_carries_each_row_over_the_path_that_it_names(podman):
    with Backend(podman) as backend:
        before = netns.settings()
        run, namespaces = finish_watched(backend)
        assert (leftovers(podman), netns.settings()) == ([], before)
    assert_crossed(run, namespaces, "bridge", "host", "slirp4netns")
    assert "only when it is rootless" in reasons(run)["pasta"]


@needs_account
def test_rootless_podman_has_all_five(podman):
    with account_for(podman) as account, Backend(account("--tun")) as backend:
        before = netns.settings()
        run, namespaces = finish_watched(backend)
        until(lambda: not helpers(), "the helpers to exit")
        assert netns.settings() == before
    assert_crossed(run, namespaces, "bridge", "host", "pasta", "slirp4netns")


@needs_account
def test_only_host_networking_reaches_another_machine(podman):
    reached = []
    with (
        netns.neighbour() as address,
        account_for(podman) as account,
        Backend(account("--tun")) as backend,
        measuring(backend) as run,
    ):
        for companion in named("lend"):
            on_host = netns.is_here(companion)
            with netns.entering(companion):
                reached.append((on_host, netns.connects(address)))
        assert backend.cancel(run)["status"] == "cancelled"
    assert sorted(reached) == [(False, False)] * 4 + [(True, True)]


def test_docker_has_a_bridge_and_keeps_the_host_to_itself_until_the_operator_says(docker):
    with Backend(docker.with_settings(allow_host_network="")) as backend:
        before = netns.settings()
        run, namespaces = finish_watched(backend)
        assert (leftovers(docker), netns.settings()) == ([], before)
    assert_crossed(run, namespaces, "bridge")
    assert "RINGSIDE_ALLOW_HOST_NETWORK=true" in reasons(run)["host"]
    assert all("Only Podman" in reasons(run)[name] for name in HELPERS)


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize("engine", ["podman", "docker"])
def test_nothing_is_left_after_a_cancel_a_failure_or_a_killed_backend(request, engine):
    instance = request.getfixturevalue(engine)
    with Backend(instance) as backend:
        before, addresses = netns.settings(), netns.ip("-4", "-oneline", "address")
        with measuring(backend) as run:
            assert len(leftovers(instance)) >= 8, "the check can see what there is"
            assert netns.ip("-4", "-oneline", "address") == addresses, (
                "the host is not on the bridge"
            )
            assert backend.cancel(run)["status"] == "cancelled"
        assert leftovers(instance) == []

        run = backend.submit("network-path")
        until(lambda: named("lend"), "the first companion")
        assert backend.cancel(run)["status"] == "cancelled"
        assert leftovers(instance) == []

        with measuring(backend) as run:
            os.kill(
                int(min(named("run", "network-path"), key=lambda p: int(p.name)).name),
                signal.SIGKILL,
            )
            assert backend.wait_for(run, "end")["status"] == "failed"
        assert leftovers(instance) == []

        with measuring(backend):
            backend.stop(signal.SIGKILL)
    with suppress(AssertionError):
        until(lambda: not leftovers(instance), "the cleaners")
    assert leftovers(instance) == [], instance.ask_engine("ps", "--all")
    assert netns.settings() == before


def test_the_next_start_clears_up_if_the_cleaners_were_killed_too(podman):
    with Backend(podman) as backend, measuring(backend):
        pid = backend.process.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            if "ringside-cleaner" in Path(f"/proc/{child}/cmdline").read_text():
                os.kill(int(child), signal.SIGKILL)
        backend.stop(signal.SIGKILL)
    until(lambda: not podman.containers(running=True), "the lifelines")
    assert len(leftovers(podman)) >= 6
    with Backend(podman):
        assert leftovers(podman) == []
