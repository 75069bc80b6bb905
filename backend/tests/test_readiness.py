import asyncio

from rig.trial import TRIAL
from ringside import readiness
from ringside.catalogue import Catalogue
from ringside.manifest import Requirements
from ringside.runner.base import Host


def test_io_uring_is_looked_at_again_even_though_another_lab_runs_without_it(monkeypatch):
    monkeypatch.setattr(readiness, "RECHECK_AFTER_S", -1)
    needs = Requirements(kernel="5.1", io_uring=False)
    modest = TRIAL.model_copy(update={"id": "modest", "requires": needs})
    findings = ["Blocked.", None, "A third look, which a working host has no cause for."]

    async def examine(*, sweep):
        return Host(None, "", "6.1", findings.pop(0), [], {})

    async def scenario():
        host, seen = readiness.Readiness(Catalogue([TRIAL, modest]), examine), []
        for _ in range(3):
            await host.settled()
            seen.append((host.reason(TRIAL), host.reason(modest)))
            host.refresh()
        return seen

    assert asyncio.run(scenario()) == [("Blocked.", None), (None, None), (None, None)]
