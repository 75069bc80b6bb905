"""The real labs, in the real image, on each runner."""

import asyncio
import os
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest

from rig import trial
from rig.backend import Backend
from rig.stored import stored_writer
from ringside import checkout
from ringside.catalogue.allowlists import ALLOWED_SYSCTLS
from ringside.catalogue.loading import load_catalogue
from ringside.catalogue.params import check_params
from ringside.runner.selection import examine_host, slots_for
from ringside.runs import Run
from ringside.scheduling.execution import Execution
from ringside.storage.store import Store

LABS_DIR = checkout.ROOT / "labs"
SMALL = {"conns": 4, "duration_s": 1}


@pytest.fixture(scope="module")
def instance(runner_instance):
    return runner_instance.with_settings(
        labs_dir=LABS_DIR, build_dir=os.environ["RINGSIDE_BUILD_DIR"]
    )


@pytest.fixture(scope="module")
def with_sysctls(engine_instance):
    """On an engine: a cluster's Pod Security forbids them."""
    return engine_instance.with_settings(
        labs_dir=LABS_DIR, build_dir=os.environ["RINGSIDE_BUILD_DIR"]
    )


def test_three_servers_fills_its_table_from_a_lean_backend(instance):
    with Backend(instance) as backend:
        run = backend.finish("three-servers", **SMALL)
        resident_pages = int(Path(f"/proc/{backend.process.pid}/statm").read_text().split()[1])
    assert run["status"] == "succeeded", run["error"]
    assert {row["name"] for row in run["rows"]} == {"grpc", "uring", "asio", "epoll"}
    assert all(row["req_per_s"] > 0 and row["errors"] == 0 for row in run["rows"])
    assert "bad_output" not in [warning["code"] for warning in run["warnings"]]
    (trace,) = run["traces"]
    assert [(span["service"], span["kind"]) for span in trace["spans"]] == [
        ("generator", "client"),
        ("grpc", "server"),
        ("grpc", "internal"),
    ]
    assert resident_pages * os.sysconf("SC_PAGE_SIZE") < 150e6


def test_without_the_io_uring_calls_in_our_profile_it_fails_and_names_seccomp(instance, tmp_path):
    """Some engines allow io_uring by default, so only this shows that our profile is in force."""
    blocked = instance.with_settings(labs_dir=trial.write_catalogue(tmp_path, allow_io_uring=False))
    lab = load_catalogue(LABS_DIR).find("three-servers")
    run, slot = Run.new(lab, check_params(lab, SMALL)), slots_for(instance.settings)[0]

    # Below the scheduler, which would refuse the run on the probe's word alone.
    async def scenario(store):
        host = await examine_host(blocked.settings, blocked.installation.id, slot, sweep=True)
        execution = Execution(stored_writer(store, run), lab)
        willing = mock.Mock(runner_for=mock.AsyncMock(return_value=host.runner), outages=0)
        return host, await execution.perform(willing, slot, 30, lambda: None)

    with (
        mock.patch.dict(os.environ, blocked.environment, clear=True),
        closing(Store(tmp_path / "runs.sqlite")) as store,
    ):
        host, outcome = asyncio.run(scenario(store))
    assert "seccomp" in host.io_uring_problem
    assert (outcome.error.kind, outcome.summary) == ("unsupported_host", None)
    assert "seccomp" in outcome.error.message


def test_the_poll_matrix_gets_the_calls_that_no_other_lab_has(instance):
    with Backend(instance) as backend:
        run = backend.finish("poll-matrix", conns=8, messages=2000)
    assert run["status"] == "succeeded", run["error"]
    assert {(row.get("requests"), row.get("errors")) for row in run["rows"]} == {(2000, 0)}
    assert "splice" in run["environment"]["also_allowed"]


def test_seccomp_gate_shows_the_difference_between_its_containers(instance):
    with Backend(instance) as backend:
        gate = backend.finish("seccomp-gate")
    default, ours = gate["rows"]
    assert (ours["setup"], ours["by_syscall"], ours["by_ring"]) == ("works", "EPERM", "works")
    assert default["by_syscall"] == "works"
    if gate["environment"]["engine"].startswith("podman"):
        assert (default["setup"], default["layer"]) == ("ENOSYS", "seccomp")
    verdicts = [claim["verdict"] for claim in gate["claims"]]
    assert verdicts == ["did_not_hold" if default["setup"] == "works" else "held", "held", "held"]


def test_reuseport_shows_the_difference_between_its_containers(with_sysctls):
    with Backend(with_sysctls) as backend:
        off, on = backend.finish("reuseport")["rows"]
    assert (off["name"], on["name"], on["reset"]) == ("migrate-off", "migrate-on", 0)
    assert off["reset"] == off["queued"] > 0


def test_each_container_gets_its_own_settings_and_each_experiment_its_own_table(with_sysctls):
    def hosts():
        return [Path("/proc/sys", *name.split(".")).read_text() for name in ALLOWED_SYSCTLS]

    before = hosts()
    with Backend(with_sysctls) as backend:
        burst = backend.finish("accept-backlog", somaxconn=48, conns=80, accept_ms=10)
        scope = backend.finish("tcp-tuning", experiment="scope")
    assert hosts() == before
    chosen, roomy = burst["rows"]
    assert (chosen["limit"], roomy["limit"], roomy["overflows"]) == (48, 4096, 0)
    assert chosen["overflows"] > 0
    assert [column["key"] for column in scope["columns"]] == ["name", "owner", "file", "value"]
    assert (scope["rows"][0]["owner"], scope["rows"][0]["value"]) == ("namespace", "1234")
    assert [claim["verdict"] for claim in scope["claims"]] == ["held"] * 3
