"""Runs a job through an engine, and leaves no container behind on any path."""

import asyncio
import json
import os
import tempfile
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable
from functools import partial

from ringside.runner.base import Conditions, Exit, Job, Output, SysctlMissing, run_shielded
from ringside.runner.cleanup_retry import remove_now_or_later
from ringside.runner.engine.bridges import remove_leftover_bridges
from ringside.runner.engine.client import Engine, EngineError, complaint_in, end_process
from ringside.runner.engine.companions import CompanionGroup
from ringside.runner.engine.hardening import (
    INSTALLATION_LABEL,
    Sandbox,
    container_name,
    run_arguments,
    shortfalls,
)

CHUNK_BYTES = 16 * 1024
STDERR_TAIL_BYTES = 4096
LIFELINE_WAIT_S = 1
REMOVAL_TIMEOUT_S = 15
# The engines' own codes: it failed, or it could not start the program.
ENGINE_EXIT_CODES = range(125, 128)

# With `--rm` the engine would forget whether the container ran out of memory, so the backend
# removes it. This does so if the backend is killed: `read` returns when its pipe closes. It
# repeats while the engine's client lives, as the container may not have been created yet. And it
# tries once more after a failure, since an engine may refuse a container that is just dying.
CLEANER = """
client=$1 seconds=$2; shift 2
read -r _
while [ $((seconds -= 1)) -ge 0 ] && kill -0 "$client"; do "$@"; sleep 1; done
"$@" || { sleep 2; exec "$@"; }
"""


class ContainerRunner:
    """The Runner for Podman and Docker."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self._engine = sandbox.engine

    def conditions(self, job: Job) -> Conditions:
        facts = self.sandbox.facts
        applied = "cpuset" in facts.controllers
        return Conditions(
            facts={
                "engine": f"{self._engine.kind} {facts.version}",
                "rootless": facts.rootless,
                "image_id": self.sandbox.image_id,
                "cpuset": (
                    f"applied: {job.slot.cpu_list}"
                    if applied
                    else f"not applied: {facts.why_no('cpuset')}"
                ),
            },
            warnings=shortfalls(facts, job),
        )

    async def run(self, job: Job, output: Output, stop: asyncio.Event) -> Exit:
        run = CompanionGroup(self.sandbox, self._run).run if job.companions else self._run
        return await run_shielded(run(job, output, stop), stop)

    async def _run(self, job: Job, output: Output, stop: asyncio.Event) -> Exit:
        # Podman 4 does not report an out-of-memory kill. Its monitor marks one with a file named
        # `oom` in the client's working folder.
        with tempfile.TemporaryDirectory(prefix="ringside-", ignore_cleanup_errors=True) as folder:
            try:
                ending = await self._supervise(job, output, stop, folder)
            except EngineError as error:
                raise self._missing_sysctl(job, error.complaint) or error from None
            marked = ending.code != 0 and "oom" in os.listdir(folder)
        return Exit(ending.code, ending.out_of_memory or marked)

    def _missing_sysctl(self, job: Job, complaint: str) -> SysctlMissing | None:
        """runc and crun both name the file under /proc/sys that they could not open."""
        for name in job.sysctls:
            if name.replace(".", "/") in complaint and "no such file" in complaint.lower():
                return SysctlMissing(name, rootless=self.sandbox.facts.rootless)
        return None

    async def _supervise(self, job: Job, output: Output, stop: asyncio.Event, folder: str) -> Exit:
        engine, name = self._engine, container_name(job)
        profile = await self.sandbox.profiles.allowing(job.allows.syscalls)
        # After any input, stdin is the lifeline, which closes when this process dies.
        client = await engine.spawn(
            *engine.command,
            *run_arguments(self.sandbox, job, profile),
            cwd=folder,
            # A network's helper process is the client's child, and so stays on the run's cores.
            preexec_fn=partial(os.sched_setaffinity, 0, job.slot.cpus) if job.network else None,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
        )
        assert client.stdin
        client.stdin.write(job.input)
        finished = asyncio.create_task(_relay(client, output))
        stopped = asyncio.create_task(stop.wait())
        cleaner = None
        try:
            cleaner = await engine.spawn(
                *("/bin/sh", "-c", CLEANER, "ringside-cleaner"),
                *(str(client.pid), str(REMOVAL_TIMEOUT_S), *engine.command, *engine.remove, name),
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
            )
            await asyncio.wait([finished, stopped], return_when=asyncio.FIRST_COMPLETED)
            if finished.done():
                return await self._read_exit(name, await client.wait(), finished.result())
        finally:
            stopped.cancel()
            await self._tear_down(name, client, finished)
            if cleaner:
                await end_process(cleaner)
        return Exit(await client.wait())

    async def _read_exit(self, name: str, client_code: int, stderr_tail: bytes) -> Exit:
        if client_code == 0:
            return Exit(0)
        fault = EngineError(self._engine, complaint_in(stderr_tail, client_code))
        if client_code < 0:
            raise EngineError(self._engine, f"its client was killed by signal {-client_code}")
        if client_code in ENGINE_EXIT_CODES:
            raise fault
        try:
            text = await self._engine.call("container", "inspect", "--format={{json .State}}", name)
        except EngineError:
            raise fault from None
        state = json.loads(text)
        # Any other status means that the client lost the container, or never started it.
        if state["Status"] not in ("exited", "stopped"):
            raise fault
        return Exit(client_code, state["OOMKilled"])

    async def _tear_down(self, name: str, client: Process, finished: asyncio.Task[bytes]) -> None:
        """The client is left to exit by itself: killed early, it could still create a container."""
        assert client.stdin
        client.stdin.close()
        give_up_at_s = time.monotonic() + REMOVAL_TIMEOUT_S
        await asyncio.wait([finished], timeout=LIFELINE_WAIT_S)
        while not finished.done() and time.monotonic() < give_up_at_s:
            await self._remove(name)
            await asyncio.wait([finished], timeout=LIFELINE_WAIT_S)
        await end_process(client)
        finished.cancel()
        await remove_now_or_later(f"the container {name}", partial(self._remove, name))

    async def _remove(self, name: str) -> str | None:
        """Returns the engine's complaint, or None once there is no such container."""
        try:
            await self._engine.call(*self._engine.remove, name)
        except EngineError as error:
            if "no such container" not in error.complaint.lower():
                return error.complaint
        return None


async def _relay(client: Process, output: Output) -> bytes:
    """Passes output on until the client exits. Returns the end of its stderr."""
    tail = b""

    def stderr(chunk: bytes) -> None:
        nonlocal tail
        tail = (tail + chunk)[-STDERR_TAIL_BYTES:]
        output.stderr(chunk)

    assert client.stdout
    assert client.stderr
    await asyncio.gather(_pump(client.stdout, output.stdout), _pump(client.stderr, stderr))
    await client.wait()
    return tail


async def _pump(stream: asyncio.StreamReader, take: Callable[[bytes], None]) -> None:
    while chunk := await stream.read(CHUNK_BYTES):
        take(chunk)
        # A read from a full buffer does not yield, so a flood would starve the API.
        await asyncio.sleep(0)


async def remove_leftovers(engine: Engine, installation_id: str) -> int:
    """Removes this installation's containers and bridges, and no others. Counts the containers."""
    label = f"--filter=label={INSTALLATION_LABEL}={installation_id}"
    found = (await engine.call("ps", "--all", "--quiet", label)).split()
    # One at a time: Podman removes a list in parallel, and gives up on one whose dependant is gone.
    for container in found:
        try:
            await engine.call(*engine.remove, container)
        except EngineError as error:
            # The last backend's cleaner may be removing the same containers.
            if not any(text in error.complaint.lower() for text in ("no such", "in progress")):
                raise
    await remove_leftover_bridges(engine, label)
    return len(found)
