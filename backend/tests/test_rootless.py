"""A new account with no engine, no session and no XDG_RUNTIME_DIR."""

import json

import pytest

from record import as_user
from rig import trial
from rig.account import account_for, needs_account
from rig.instance import Instance
from rig.trial import TRIAL

pytestmark = needs_account


@pytest.fixture
def account(podman_instance):
    with account_for(podman_instance) as as_account:
        yield as_account


def test_a_run_works_and_says_which_limits_have_no_cgroup(account):
    result = account().ringside("run", "trial", "--set", "act=inspect", "--json")
    assert result.returncode == 0, result.stderr
    run = json.loads(result.stdout)
    seen = run["environment"]
    assert (seen["rootless"], seen["uid"], seen["capabilities"]) == (True, 10000, 0)
    assert seen["cpuset"].startswith("not applied: ")
    assert seen["forks"] < TRIAL.limits.pids
    codes = {warning["code"] for warning in run["warnings"]}
    assert codes == {"no_memory_cgroup", "no_pids_cgroup", "no_cpuset_cgroup"}

    greedy = account().ringside("run", "trial", "--set", "act=eat")
    assert greedy.returncode == 1
    assert "refused memory" in greedy.stderr


def test_a_container_of_its_own_takes_a_sysctl(account):
    instance = account()
    lab = trial.of_containers("one", {"name": "on", "sysctls": {"net.ipv4.tcp_migrate_req": 1}})
    labs_dir = trial.write_catalogue(instance.settings.site_dir / "labs", lab)
    result = instance.with_settings(labs_dir=labs_dir).ringside("run", "one", "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["environment"]["migrates"] == 1


def failure_of(instance: Instance) -> str:
    result = instance.ringside("doctor")
    assert result.returncode == 3, result.stdout + result.stderr
    (line,) = (line for line in result.stdout.splitlines() if line.startswith("FAIL"))
    assert ". " not in line, "one sentence"
    return line


def test_missing_uidmap_names_the_package(account):
    assert "apt install uidmap" in failure_of(account().with_environment(PATH="/nonexistent"))


def test_too_few_subordinate_ids_give_the_command_that_adds_them(account):
    line = failure_of(account("--subordinate-ids=100"))
    assert f"usermod --add-subuids {as_user.FIRST_SUBORDINATE_ID + 100}-" in line
    assert as_user.NAME in line


def test_blocked_user_namespaces_name_the_switch(account):
    assert "sysctl user.max_user_namespaces=" in failure_of(account("--no-user-namespaces"))
