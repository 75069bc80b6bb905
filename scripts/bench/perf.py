"""The kernel's own count of each server's syscalls, to check ours against."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence

from bench import lab

COMM_LENGTH = 15


def why_unavailable() -> str | None:
    if shutil.which("perf") is None:
        return "perf is not installed"
    return None if os.geteuid() == 0 else "counting a tracepoint needs root"


def count_syscalls(servers: Sequence[str], **params: object) -> dict[str, tuple[float, float]]:
    """Syscalls per request as the lab reports them, and as perf saw them in that same run."""
    with tempfile.NamedTemporaryFile("r") as counts:
        mount = 'mount -t tracefs none /sys/kernel/tracing; exec "$@"'
        under = ["unshare", "--mount", "sh", "-c", mount, "sh"]
        under += ["perf", "stat", "--field-separator=,", f"--output={counts.name}"]
        for server in servers:
            under += ["-e", "raw_syscalls:sys_enter", f'--filter=comm == "{server[:COMM_LENGTH]}"']
        run = lab.run("compare", *servers, under=[*under, "--"], variant="release", **params)
        totals = [int(line.split(",")[0]) for line in counts if "raw_syscalls" in line]

    # perf counts the warm-up too, and a row does not.
    warm_up = [sample for sample in run.of_type("sample") if sample["phase"] == "warmup"]
    counted = {}
    for index, server in enumerate(servers):
        measured = totals[index] - sum(s["syscalls"] for s in warm_up if s["name"] == server)
        row = run.rows[server]
        counted[server] = (row["syscalls_per_req"], measured / row["requests"])
    return counted


def agree(ours: float, kernels: float) -> bool:
    return abs(ours - kernels) <= max(0.1 * kernels, 0.02)
