"""Which limits an engine can enforce, for cgroup set-ups that one test host cannot all have."""

import asyncio
import dataclasses
import json
import resource

import pytest

from rig import trial
from ringside.runner.base import Job
from ringside.runner.engine import hardening
from ringside.runner.engine.client import Engine
from ringside.runner.engine.examination import as_applied
from ringside.runner.engine.facts import docker_facts, podman_facts, read_facts
from ringside.runner.slots import Slot

JOB = Job("id", [], trial.TRIAL.limits, Slot(0, (0, 1)), 10)


@pytest.fixture(scope="module")
def podman_info(podman_instance):
    return podman_instance.ask_engine("info", "--format={{json .}}")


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


def in_a_session(podman_info, **changes):
    info = json.loads(podman_info)
    info["host"]["security"]["rootless"] = True
    info["host"] |= {"cgroupVersion": "v2", "cgroupManager": "systemd"} | changes
    return info


@pytest.mark.parametrize(
    ("reported", "delegated"), [("memory", "cpuset memory pids"), ("cpuset memory", "memory pids")]
)
def test_what_systemd_has_delegated_counts_and_not_what_a_rootless_engine_reports(
    podman_info, monkeypatch, tmp_path, reported, delegated
):
    (tmp_path / "info").write_text(
        json.dumps(in_a_session(podman_info, cgroupControllers=reported.split()))
    )
    (tmp_path / "delegated").write_text(f"{delegated} io\n")
    monkeypatch.setattr("ringside.runner.engine.facts.DELEGATED", str(tmp_path / "delegated"))
    engine = Engine("podman", "", "/bin/sh", global_flags=("-c", f"cat {tmp_path}/info"))
    assert asyncio.run(read_facts(engine)).controllers == set(delegated.split())


def test_each_missing_limit_has_its_true_cause(podman_info):
    facts = podman_facts(in_a_session(podman_info, cgroupControllers=["memory", "pids", "cpu"]))
    assert as_applied(facts, None) == facts
    seen = as_applied(facts, ["memory"])
    assert seen.controllers == {"memory", "cpu"}
    assert "does not apply it" in seen.why_no("pids")
    assert "has not delegated" in seen.why_no("cpuset")
    no_session = dataclasses.replace(facts, cgroup_manager="cgroupfs")
    assert "log in directly" in no_session.why_no("memory")


def test_rootless_docker_without_a_cgroup_driver_enforces_nothing(docker_instance):
    info = json.loads(docker_instance.ask_engine("info", "--format={{json .}}"))
    info["SecurityOptions"].append("name=rootless")
    facts = docker_facts(info | {"CgroupDriver": "none"})
    assert (facts.rootless, facts.controllers) == (True, set())


def test_a_lab_that_asks_for_more_files_than_the_host_allows_runs_with_a_warning(
    instance, tmp_path
):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    greedy = trial.manifest(limits={"memory_mib": 64, "pids": 32, "nofile": hard + 1})
    instance = instance.with_settings(labs_dir=trial.write_catalogue(tmp_path / "labs", greedy))
    result = instance.ringside("run", "trial")
    assert result.returncode == 0, result.stderr
    assert f"may open {hard} files" in result.stdout
