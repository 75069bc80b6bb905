"""What the lab makes of the CPUs that a kubelet gave it."""

import os

import pytest

from bench import lab

CPUS = sorted(os.sched_getaffinity(0))


@pytest.mark.skipif(len(CPUS) < 2, reason="a CPU must be left for the rest of the node")
@pytest.mark.parametrize(
    ("allowed", "granted", "exclusive"),
    [(CPUS[-1:], 1, True), (CPUS, 1, False), (range(os.cpu_count()), os.cpu_count(), False)],
)
def test_cores_are_exclusive_only_if_they_are_as_many_as_asked_and_not_all(
    allowed, granted, exclusive
):
    under = ["taskset", "--cpu-list", ",".join(map(str, allowed))]
    run = lab.run("probe", f"--granted-cpus={granted}", under=under)
    assert run.environment["exclusive_cores"] is exclusive
    assert ("cores_not_exclusive" in run.warnings) is not exclusive
