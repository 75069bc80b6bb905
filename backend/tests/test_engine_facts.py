"""Which limits an engine can enforce, for cgroup set-ups that one test host cannot all have."""

import json
import resource

import pytest

from rig import trial
from ringside.runner import hardening
from ringside.runner.base import Job
from ringside.runner.facts import docker_facts, podman_facts
from ringside.slots import Slot

JOB = Job("id", [], trial.TRIAL.limits, Slot(0, (0, 1)), 10)


@pytest.fixture(scope="module")
def podman_info(podman_bench):
    return podman_bench.ask_engine("info", "--format={{json .}}")


@pytest.mark.parametrize(
    ("rootless", "version", "manager", "enforced"),
    [
        (False, "v1", "cgroupfs", {"memory", "pids"}),
        (True, "v1", "systemd", set()),
        (True, "v2", "cgroupfs", set()),
        (True, "v2", "systemd", {"memory", "pids"}),
    ],
)
def test_rootless_podman_needs_systemd_on_cgroup_v2(
    podman_info, rootless, version, manager, enforced
):
    info = json.loads(podman_info)
    info["host"]["security"]["rootless"] = rootless
    info["host"] |= {"cgroupVersion": version, "cgroupManager": manager}
    info["host"]["cgroupControllers"] = ["memory", "pids", "io"]
    facts = podman_facts(info)
    assert facts.controllers == enforced
    warned = {warning.code for warning in hardening.shortfalls(facts, JOB)}
    assert warned == {f"no_{name}_cgroup" for name in {"memory", "pids", "cpuset"} - enforced}


def test_rootless_docker_without_a_cgroup_driver_enforces_nothing(docker_bench):
    info = json.loads(docker_bench.ask_engine("info", "--format={{json .}}"))
    info["SecurityOptions"].append("name=rootless")
    facts = docker_facts(info | {"CgroupDriver": "none"})
    assert (facts.rootless, facts.controllers) == (True, set())


def test_a_lab_that_asks_for_more_files_than_the_host_allows_runs_with_a_warning(bench, tmp_path):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    greedy = trial.manifest(limits={"memory_mib": 64, "pids": 32, "nofile": hard + 1})
    bench = bench.with_settings(labs_dir=trial.write_catalogue(tmp_path / "labs", greedy))
    result = bench.ringside("run", "trial")
    assert result.returncode == 0, result.stderr
    assert f"may open {hard} files" in result.stdout
