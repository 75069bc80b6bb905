"""Splits this process's CPUs into slots. A run owns one slot."""

import os
import sys
from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path

CPUS_PER_SLOT = 2


@dataclass(frozen=True)
class Slot:
    """A place for one run, with CPUs that no other run uses. On a cluster, the node picks them."""

    index: int
    cpus: tuple[int, ...]

    @property
    def cpu_list(self) -> str:
        return ",".join(map(str, self.cpus))


def plan_slots(core_of_cpu: Mapping[int, Hashable]) -> list[Slot]:
    """Pairs up physical cores, and uses one hardware thread of each.

    Sibling threads share execution units, so a run on one would disturb a run on the other.
    Siblings are paired only where there is no second core.
    """
    threads: dict[Hashable, list[int]] = defaultdict(list)
    for cpu in sorted(core_of_cpu):
        threads[core_of_cpu[cpu]].append(cpu)
    cpus = [siblings[0] for siblings in threads.values()]
    if len(cpus) < CPUS_PER_SLOT:
        return [Slot(0, tuple(sorted(core_of_cpu)[:CPUS_PER_SLOT]))]
    return [
        Slot(index, tuple(cpus[index * CPUS_PER_SLOT :][:CPUS_PER_SLOT]))
        for index in range(len(cpus) // CPUS_PER_SLOT)
    ]


def host_slots() -> list[Slot]:
    cpus = os.sched_getaffinity(0) if sys.platform == "linux" else {0}
    return plan_slots({cpu: _core_of(cpu) for cpu in cpus})


def _core_of(cpu: int) -> str:
    try:
        return Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
    except OSError:
        return str(cpu)
