"""Each limit of the hardened container, beside a control that lacks that one flag."""

import asyncio
import contextlib
import dataclasses
import json
import os
import resource
import secrets
from unittest import mock

import pytest

from rig.trial import TRIAL
from ringside.catalogue.manifest import ExtraPermissions
from ringside.output.lines import Environment
from ringside.output.reader import LabOutput
from ringside.runner.base import Job
from ringside.runner.engine import hardening
from ringside.runner.engine.client import EngineError
from ringside.runner.engine.runner import ContainerRunner
from ringside.runner.selection import examine_host
from ringside.runner.slots import Slot

# One CPU, so that a cpuset shows on a host with two.
SLOT = Slot(3, (min(os.sched_getaffinity(0)),))
SECCOMP_MODE_FILTER = 2
CAP_BPF = 39

# Flags that a control must leave out together.
COMPANIONS = {
    # Podman's flag for temporary folders closes /dev/shm too.
    "--ipc": ["--read-only-tmpfs"],
    # Without this flag the runtime loads our profile earlier, and is then too confined to start.
    "--security-opt=no-new-privileges": ["--security-opt=seccomp"],
}


@pytest.fixture(scope="module")
def sandbox(engine_instance):
    variables = engine_instance.environment | {"ftp_proxy": "ftp://proxy.invalid"}
    with mock.patch.dict(os.environ, variables, clear=True):
        installation_id = engine_instance.installation.id
        host = asyncio.run(
            examine_host(engine_instance.settings, installation_id, SLOT, sweep=True)
        )
    engine = host.runner.sandbox.engine
    engine = dataclasses.replace(engine, environment={**variables, **engine.environment})
    return dataclasses.replace(host.runner.sandbox, engine=engine)


def new_job(act: str, deadline_s: float = 30) -> Job:
    arguments = ["run", "trial", "--set", f"act={act}", "--lifeline"]
    return Job(secrets.token_hex(8), arguments, TRIAL.limits, SLOT, deadline_s)


def run(sandbox, act="inspect", *, without=None, instead=None, **job):
    """Returns the exit and what the lab saw. `without` is the start of the flags to leave out."""

    def weakened(*arguments):
        command, *flags = hardening.run_arguments(*arguments)
        kept = [flag for flag in flags if not (without and flag.startswith(without))]
        assert without is None or kept != flags, f"there is no {without} to leave out"
        return [command, *([instead] if instead else []), *kept]

    lines = []
    with mock.patch("ringside.runner.engine.runner.run_arguments", weakened):
        running = ContainerRunner(sandbox).run(
            dataclasses.replace(new_job(act), **job), LabOutput(lines.append), asyncio.Event()
        )
        ending = asyncio.run(running)
    seen = {k: v for line in lines if isinstance(line, Environment) for k, v in line.values.items()}
    return ending, seen


def lacking(sandbox, *controllers):
    facts = sandbox.facts
    facts = dataclasses.replace(facts, controllers=facts.controllers - set(controllers))
    return dataclasses.replace(sandbox, facts=facts)


def require(sandbox, controller):
    if controller not in sandbox.facts.controllers:
        pytest.skip(sandbox.facts.why_no(controller))


@pytest.fixture(scope="module")
def hardened(sandbox):
    return run(sandbox)[1]


@pytest.mark.parametrize(
    ("flag", "fact", "expected"),
    [
        ("--user", "uid", 10000 + SLOT.index),
        ("--cap-drop", "capabilities", 0),
        ("--security-opt=no-new-privileges", "no_new_privileges", 1),
        ("--security-opt=seccomp", "netlink", 0),
        ("--read-only", "writes_root", 0),
        ("--ipc", "writes_shm", 0),
        ("--ulimit=core", "core_dumps", 0),
    ],
)
def test_each_flag_takes_something_away(sandbox, hardened, flag, fact, expected):
    assert hardened[fact] == expected
    if fact == "core_dumps" and resource.getrlimit(resource.RLIMIT_CORE)[1] == 0:
        pytest.skip("this host allows no core dumps anyway")
    assert run(sandbox, without=(flag, *COMPANIONS.get(flag, ())))[1][fact] != expected


def test_the_engines_own_profile_replaces_ours_and_nothing_else(sandbox, hardened):
    seen = run(sandbox, seccomp="engine-default")[1]
    assert (hardened["netlink"], seen["netlink"]) == (0, 1)
    assert seen["seccomp_mode"] == SECCOMP_MODE_FILTER
    # What the profile allows is up to the engine, and each thing allowed takes a file or a process.
    free = dict.fromkeys(["netlink", "aio", "user_namespace", "files", "forks"])
    assert seen | free == hardened | free
    assert seen["forks"] < TRIAL.limits.pids
    assert seen["files"] < TRIAL.limits.nofile


def test_an_extra_call_is_allowed_for_its_job_alone(sandbox, hardened):
    seen = run(sandbox, allows=ExtraPermissions(syscalls=["io_setup"]))[1]
    assert hardened["aio"] == 0
    assert seen | {"forks": 0} == hardened | {"aio": 1, "forks": 0}
    assert run(sandbox)[1]["aio"] == 0


def test_ebpf_takes_the_call_and_the_capability_and_gets_nothing_more(sandbox, hardened):
    both = ExtraPermissions(syscalls=["bpf"], capabilities=["CAP_BPF"])
    if reason := hardening.why_no_bpf(sandbox):
        # The reason must be true.
        with contextlib.suppress(EngineError):
            assert run(sandbox, allows=both)[1]["bpf"] == 0
        pytest.skip(reason)
    seen = run(sandbox, allows=both)[1]
    uid = 0 if sandbox.engine.kind == "docker" else hardened["uid"]
    granted = {"bpf": 1, "capabilities": 1 << CAP_BPF, "uid": uid}
    # The map takes a descriptor.
    free = {"forks": 0, "files": 0}
    assert seen | free == hardened | granted | free
    for half in ({"syscalls": []}, {"capabilities": []}):
        assert run(sandbox, allows=both.model_copy(update=half))[1]["bpf"] == 0


def test_the_lab_cannot_make_a_user_namespace(hardened):
    assert hardened["user_namespace"] == 0


@pytest.mark.parametrize(
    ("flag", "fact"), [("--read-only-tmpfs", "writes_tmp"), ("--http-proxy", "sees_proxy")]
)
def test_what_podman_adds_by_default_is_turned_off(sandbox, hardened, flag, fact):
    assert hardened[fact] == 0
    if sandbox.engine.kind == "podman":
        assert run(sandbox, without=flag)[1][fact] == 1


def test_the_only_interface_is_loopback(sandbox, hardened):
    # The engine's default network would add a bridge to the host. The lab only counts interfaces.
    control = run(sandbox, without="--network", instead="--network=host")[1]
    assert 1 <= hardened["interfaces"] < control["interfaces"]


def test_open_files_are_limited(sandbox, hardened):
    control = run(sandbox, without="--ulimit=nofile", instead="--ulimit=nofile=1024:1024")[1]
    assert hardened["files"] < TRIAL.limits.nofile < control["files"]


def test_processes_are_limited(sandbox, hardened):
    require(sandbox, "pids")
    assert hardened["forks"] < TRIAL.limits.pids < run(sandbox, without="--pids-limit")[1]["forks"]


def test_the_lab_cannot_leave_its_cpus(sandbox, hardened):
    require(sandbox, "cpuset")
    assert hardened["reachable_cpus"] == 1
    if len(os.sched_getaffinity(0)) > 1:
        assert run(sandbox, without="--cpuset-cpus")[1]["reachable_cpus"] > 1


def test_memory_is_limited(sandbox):
    require(sandbox, "memory")
    assert run(sandbox, "eat")[0].out_of_memory
    assert run(sandbox, "eat", without="--memory")[0].code == 0


def test_without_a_memory_cgroup_an_rlimit_holds(sandbox):
    bare = lacking(sandbox, "memory")
    assert run(bare, "eat")[0].code == 1
    assert run(bare, "eat", without="--ulimit=data")[0].code == 0


def test_without_a_pids_cgroup_an_rlimit_holds(sandbox):
    bare = lacking(sandbox, "pids")
    control = run(bare, without="--ulimit=nproc", instead="--ulimit=nproc=1024:1024")[1]
    assert run(bare)[1]["forks"] < TRIAL.limits.pids < control["forks"]


def describe_running(sandbox, engine_instance):
    """The engine's own account of a live container, and the job that it runs."""
    job, described = new_job("hold"), []

    async def scenario():
        stop = asyncio.Event()

        def on_sample(_):
            described.extend(
                json.loads(engine_instance.ask_engine("inspect", f"ringside-{job.run_id}"))
            )
            stop.set()

        await ContainerRunner(sandbox).run(job, LabOutput(on_sample), stop)

    asyncio.run(scenario())
    return described[0], job


def test_a_container_is_labelled_and_has_no_log_swap_quota_or_mount(sandbox, engine_instance):
    require(sandbox, "memory")
    require(sandbox, "cpuset")
    described, job = describe_running(sandbox, engine_instance)
    labels, config = described["Config"]["Labels"], described["HostConfig"]
    assert labels["ringside.run"] == job.run_id
    assert labels["ringside.installation"] == engine_instance.installation.id
    assert config["LogConfig"]["Type"] == "none"
    assert config["MemorySwap"] == config["Memory"] == 64 * 2**20
    assert (config["NanoCpus"], config["CpuQuota"]) == (0, 0)
    assert described["Mounts"] == []


def test_without_a_cpuset_a_quota_stands_in_and_the_run_says_so(sandbox, engine_instance):
    require(sandbox, "cpu")
    bare = lacking(sandbox, "cpuset")
    described, job = describe_running(bare, engine_instance)
    assert described["HostConfig"]["NanoCpus"] == 10**9
    conditions = ContainerRunner(bare).conditions(job)
    assert conditions.facts["cpuset"].startswith("not applied: ")
    assert [warning.code for warning in conditions.warnings] == ["no_cpuset_cgroup"]


def test_a_stop_at_any_moment_of_the_start_leaves_nothing(sandbox, engine_instance):
    async def stop_after(delay_s):
        stop = asyncio.Event()
        asyncio.get_running_loop().call_later(delay_s, stop.set)
        await ContainerRunner(sandbox).run(new_job("deaf"), LabOutput(lambda _: None), stop)

    async def scenario():
        await asyncio.gather(*map(stop_after, [0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8]))

    asyncio.run(asyncio.wait_for(scenario(), 45))
    assert engine_instance.containers() == []


def test_cancelling_the_task_also_leaves_nothing(sandbox, engine_instance):
    async def scenario():
        output = LabOutput(lambda _: task.cancel())
        runner = ContainerRunner(sandbox)
        task = asyncio.create_task(runner.run(new_job("deaf"), output, asyncio.Event()))
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(scenario())
    assert engine_instance.containers() == []
