"""The kernel's own count of each server's syscalls, to check ours against."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from typing import IO

from bench import lab

COMM_LENGTH = 15


def why_unavailable() -> str | None:
    if shutil.which("perf") is None:
        return "perf is not installed"
    return None if os.geteuid() == 0 else "counting a tracepoint needs root"


def count_syscalls(
    servers: Sequence[str], command: Sequence[str] = (), **params: object
) -> dict[str, tuple[float, float]]:
    """Syscalls per request as the lab reports them, and as perf saw them in that same run.

    With no `command`, the run compares the servers.
    """
    settings = [f"--set={name}={value}" for name, value in params.items()]
    arguments = [lab.program(), *(command or ("compare", *servers)), *settings]
    perfs_end, our_end = os.pipe()
    with tempfile.NamedTemporaryFile("r") as counts, open(our_end, "wb", buffering=0) as control:
        mount = 'mount -t tracefs none /sys/kernel/tracing; exec "$@"'
        under = ["unshare", "--mount", "sh", "-c", mount, "sh"]
        under += ["perf", "stat", "--field-separator=,", f"--output={counts.name}"]
        under += ["--delay=-1", f"--control=fd:{perfs_end}"]
        for server in servers:
            under += ["-e", "raw_syscalls:sys_enter", f'--filter=comm == "{server[:COMM_LENGTH]}"']
        with subprocess.Popen(
            [*under, "--", *arguments],
            pass_fds=[perfs_end],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as perf:
            os.close(perfs_end)
            assert perf.stdout
            run = _switch_while_measuring(map(json.loads, perf.stdout), control)
        if perf.returncode != 0:
            raise RuntimeError(f"perf exited with {perf.returncode}, after {run.lines[-1:]}")
        totals = [int(line.split(",")[0]) for line in counts if "raw_syscalls" in line]
    return {
        server: (run.rows[server]["syscalls_per_req"], total / run.rows[server]["requests"])
        for server, total in zip(servers, totals)
    }


def _switch_while_measuring(lines: Iterable[lab.Json], control: IO[bytes]) -> lab.Run:
    """A row leaves out connecting, the warm-up and closing, so perf is off for those."""
    seen, on = [], False
    for line in lines:
        seen.append(line)
        if "pinning" in line.get("values", {}):  # Written between warm-up and the first slice.
            control.write(b"enable\n")
            on = True
        elif on and line.get("progress") == 1:
            control.write(b"disable\n")
            on = False
    return lab.Run(seen)


def agree(ours: float, kernels: float) -> bool:
    return abs(ours - kernels) <= max(0.1 * kernels, 0.02)
