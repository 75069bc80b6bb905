"""Prints the findings as a Markdown table, each as soon as it is known."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterator

from bench import (
    coroutines,
    coursework,
    exercises,
    first_start,
    kills,
    lab,
    lecture,
    on_cluster,
    poll_matrix,
    stored,
    streams,
    targets,
    trials,
    workloads,
)
from bench.finding import Finding

SECTIONS: dict[str, Callable[[], Iterator[Finding]]] = {
    "servers": targets.servers,
    "tuned": workloads.tuned,
    "grid": workloads.grid,
    "outside": workloads.outside,
    "generator": targets.generator,
    "syscalls": targets.syscalls,
    "telemetry": targets.telemetry,
    "trials": trials.controls,
    "coverage": trials.coverage,
    "stall": targets.stall,
    "scale": targets.scale,
    "work": workloads.work,
    "fio": workloads.fio,
    "throttling": workloads.throttling,
    "poll-matrix": poll_matrix.measure,
    "coro-echo": coroutines.echo,
    "coro-http": coroutines.http,
    "coro-count": coroutines.count,
    "exercises": exercises.repeatable,
    "verdict-time": exercises.verdict_time,
    "class": lecture.measure,
    "deadline": coursework.deadline,
    "grades": coursework.growth,
    "streams": streams.measure,
    "stored": stored.measure,
    "kills": kills.measure,
    "first-start": first_start.measure,
    "kubernetes": on_cluster.measure,
}


def main(args: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="npm run bench --")
    parser.add_argument("sections", nargs="*", choices=list(SECTIONS), help="all, by default")
    chosen = parser.parse_args(args).sections or list(SECTIONS)
    if len(os.sched_getaffinity(0)) < 2:
        parser.error("the benchmarks need two CPUs")

    host = lab.run("compare", "epoll", duration_s=1).environment
    print(f"{host['cpu']}, Linux {host['kernel']}. A bare syscall takes {host['syscall_ns']} ns.\n")
    print("| What | Target | Measured | Met |\n|---|---|---|---|")
    missed = False
    for name in chosen:
        for found in SECTIONS[name]():
            met = {True: "yes", False: "**no**", None: "not measured"}[found.met]
            print(f"| {found.what} | {found.target} | {found.measured} | {met} |", flush=True)
            missed |= found.met is False
    return int(missed)
