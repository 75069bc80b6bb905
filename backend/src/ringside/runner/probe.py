"""Asks the lab, inside the hardened container, whether it can create a ring."""

import asyncio
import secrets

from ringside.lab_lines import Probe, Shape
from ringside.lab_output import LabOutput
from ringside.manifest import Limits
from ringside.runner.base import Job, Runner, RunnerFault
from ringside.slots import Slot

PROBE_LIMITS = Limits(memory_mib=256, pids=64, nofile=256)
PROBE_DEADLINE_S = 30


def probe_job(slot: Slot) -> Job:
    return Job(f"probe-{secrets.token_hex(8)}", ["probe"], PROBE_LIMITS, slot, PROBE_DEADLINE_S)


async def io_uring_problem(runner: Runner, job: Job) -> str | None:
    """The lab's sentence on what blocks io_uring and how to fix it, or None if nothing does."""
    lines: list[Shape] = []
    output = LabOutput(lines.append)
    try:
        ending = await asyncio.wait_for(runner.run(job, output, asyncio.Event()), job.deadline_s)
    except TimeoutError:
        raise RunnerFault(f"the probe gave no answer in {job.deadline_s} s") from None
    output.finish()
    for line in lines:
        if isinstance(line, Probe):
            return None if line.io_uring else line.message
    last_words = output.diagnostics[-1] if output.diagnostics else "no output"
    raise RunnerFault(f"the probe exited with code {ending.code}: {last_words}")
