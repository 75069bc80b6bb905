import asyncio

import pytest

from rig.trial import TRIAL
from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import Requirements
from ringside.runner.base import Host
from ringside.scheduling import readiness


def test_io_uring_is_looked_at_again_even_though_another_lab_runs_without_it(monkeypatch):
    monkeypatch.setattr(readiness, "RECHECK_AFTER_S", -1)
    needs = Requirements(kernel="5.1", io_uring=False)
    modest = TRIAL.model_copy(update={"id": "modest", "requires": needs})
    findings = ["Blocked.", None, "A third look, which a working host has no cause for."]

    async def examine(*, sweep):
        return Host(None, "", "6.1", findings.pop(0), [], [])

    async def scenario():
        host, seen = readiness.Readiness(Catalogue([TRIAL, modest]), examine), []
        for _ in range(3):
            await host.settled()
            seen.append((host.reason(TRIAL), host.reason(modest)))
            host.refresh()
        return seen

    assert asyncio.run(scenario()) == [("Blocked.", None), (None, None), (None, None)]


RHEL_9 = "5.14.0-503.el9_5.x86_64"


@pytest.mark.parametrize(
    ("needs", "found", "reason"),
    [
        ({"kernel": "6.0", "io_uring": True}, {}, None),
        ({"kernel": "6.0", "io_uring": True}, {"io_uring_problem": "The sysctl."}, "The sysctl."),
        ({"kernel": "5.17", "io_uring": False}, {"lab_probes": {"trial": None}}, None),
        ({"kernel": "5.1", "io_uring": False}, {"lab_probes": {"trial": "No BTF."}}, "No BTF."),
        # No probe speaks for these, so their manifests' word stands.
        ({"kernel": "6.7", "io_uring": True}, {}, "This lab needs Linux 6.7 or later"),
        ({"kernel": "5.17", "io_uring": False}, {}, "This lab needs Linux 5.17 or later"),
    ],
)
def test_a_kernel_with_backports_is_judged_by_the_probe(needs, found, reason):
    blank = {"io_uring_problem": None, "warnings": [], "passed_over": []}
    lab = TRIAL.model_copy(update={"requires": Requirements(**needs)})
    obstacle = readiness.obstacle(Host(None, "", RHEL_9, **blank | found), lab)
    assert obstacle.startswith(reason) if reason else obstacle is None
