"""Prints the findings as a Markdown table, each as soon as it is known."""

from __future__ import annotations

import argparse
import os

from bench import lab, targets

SECTIONS = {
    section.__name__: section
    for section in (
        targets.servers,
        targets.generator,
        targets.syscalls,
        targets.telemetry,
        targets.trials,
        targets.stall,
        targets.scale,
    )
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
