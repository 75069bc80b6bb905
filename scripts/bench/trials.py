"""Trials of the method itself, each over 20 runs."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator

from bench import lab
from bench.finding import Finding
from bench.targets import TRIALS

METRICS = ("req_per_s", "cpu_us_per_req")
MAX_HALF_WIDTH = 0.05
# Runs whose cores are this much further apart were measured on another placement of the machine.
OTHER_PLACEMENT = 2


def controls() -> Iterator[Finding]:
    servers = ["epoll", "epoll", "epoll-slowed-5"]
    runs = [lab.run("compare", *servers, duration_s=10) for _ in range(TRIALS)]
    for metric in METRICS:
        found = [run.comparison("epoll#2", "epoll", metric)["finding"] for run in runs]
        ties, winners = found.count("equivalent"), found.count("better") + found.count("worse")
        yield Finding(
            f"`epoll` against itself, 10 s a row: `{metric}`",
            f"equivalent in 16 of {TRIALS}, a winner in at most 1",
            f"{ties} of {TRIALS}, a winner in {winners}",
            ties >= 16 and winners <= 1,
        )
        slowed = [run.comparison("epoll-slowed-5", "epoll", metric) for run in runs]
        caught = sum(each["finding"] == "worse" for each in slowed)
        median = statistics.median(each["ratio"] for each in slowed)
        yield Finding(
            f"`epoll` slowed by 5%, 10 s a row: `{metric}`",
            f"worse in 16 of {TRIALS}",
            f"{caught} of {TRIALS}, at a median of {median:.3f}x",
            caught >= 16,
        )


def _covering(runs: list[lab.Run], metric: str) -> int:
    found = [run.comparison("uring", "epoll", metric) for run in runs]
    mean = statistics.geometric_mean(each["ratio"] for each in found)
    return sum(each["low"] <= mean <= each["high"] for each in found)


def _by_placement(runs: list[lab.Run]) -> list[list[lab.Run]]:
    """The runs whose cores stayed near each other, and those whose cores stayed far apart."""
    steady = [run for run in runs if "cores_moved" not in run.warnings]
    distances = [run.environment["core_round_trip_ns"] for run in steady]
    far = [distance > OTHER_PLACEMENT * min(distances) for distance in distances]
    groups = [[run for run, is_far in zip(steady, far) if is_far == side] for side in (False, True)]
    return [group for group in groups if len(group) > 1]


def coverage() -> Iterator[Finding]:
    runs = [lab.run("compare", "epoll", "uring") for _ in range(TRIALS)]
    for metric in METRICS:
        found = [run.comparison("uring", "epoll", metric) for run in runs]
        half_width = statistics.median(math.sqrt(c["high"] / c["low"]) - 1 for c in found)
        ratios = sorted(each["ratio"] for each in found)
        covered = _covering(runs, metric)
        text = f"{covered} of {TRIALS}, at {half_width:.1%}"
        text += f", for ratios from {ratios[0]:.2f}x to {ratios[-1]:.2f}x"
        for group in _by_placement(runs):
            distance = statistics.median(run.environment["core_round_trip_ns"] for run in group)
            text += (
                f". With cores {distance:.0f} ns apart: {_covering(group, metric)} of {len(group)}"
            )
        yield Finding(
            f"`uring` against `epoll`: a run's interval covers the runs' mean `{metric}`",
            f"17 of {TRIALS}, at a median half-width of {MAX_HALF_WIDTH:.0%} or less",
            text,
            covered >= 17 and half_width <= MAX_HALF_WIDTH,
        )
