"""Runs a job as a Kubernetes Job, and leaves none behind on any path."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from functools import partial
from http import HTTPStatus

from ringside.runner.base import Conditions, Exit, Job, Output, RunnerFault, run_shielded
from ringside.runner.cleanup_retry import remove_now_or_later
from ringside.runner.kubernetes.api import Api, Refused, RetryWindow, Unreachable, connect
from ringside.runner.kubernetes.hardening import JOB_LABEL, Sandbox, job_object, new_job_name
from ringside.runner.kubernetes.log import Log
from ringside.runner.kubernetes.pod_state import PodState, is_over
from ringside.runner.kubernetes.watch import pod_states
from ringside.runs import JsonObject

REMOVAL_TIMEOUT_S = 30
REMOVAL_POLL_S = 0.2
STOPPED = Exit(137)


class JobRunner:
    """The Runner for Kubernetes. It creates a Job, follows its pod and log, and deletes it."""

    def __init__(self, sandbox: Sandbox, conditions: Conditions) -> None:
        self.sandbox = sandbox
        self._settings = sandbox.settings
        self._conditions = conditions

    def conditions(self, job: Job) -> Conditions:
        return self._conditions

    async def run(self, job: Job, output: Output, stop: asyncio.Event) -> Exit:
        return await run_shielded(self._run(job, output, stop), stop)

    async def _run(self, job: Job, output: Output, stop: asyncio.Event) -> Exit:
        name, namespace = new_job_name(job), self._settings.kubernetes_namespace
        body = job_object(self.sandbox, job, name)
        job.start_listener.starting()
        async with connect(namespace) as api:
            may_exist = True
            try:
                try:
                    await _create(api, body, stop)
                except Refused:
                    may_exist = False
                    raise
                attending = asyncio.create_task(self._attend(api, name, job, output))
                stopped = asyncio.create_task(stop.wait())
                await asyncio.wait([attending, stopped], return_when=asyncio.FIRST_COMPLETED)
                stopped.cancel()
                return await _end(attending) or STOPPED
            finally:
                if may_exist:
                    removal = partial(remove_jobs, namespace, f"{JOB_LABEL}={name}")
                    await remove_now_or_later(f"the Job {name}", removal)

    async def _attend(self, api: Api, name: str, job: Job, output: Output) -> Exit:
        async with aclosing(pod_states(api, name)) as changes:
            state = await self._await_start(changes, job)
            assert state.pod
            job.start_listener.started({"node": state.node or "", "image_id": state.image_id})
            # A pod has one log, in which stderr's lines stand among stdout's.
            log = Log(api, state.pod, output.stdout)
            following = asyncio.create_task(log.follow())
            try:
                while state.exit is None:
                    state = await anext(changes)
            finally:
                await _end(following)
        await log.finish()
        return state.exit

    async def _await_start(self, changes: AsyncIterator[PodState], job: Job) -> PodState:
        timeout_s = self._settings.kubernetes_start_timeout_s
        give_up_at_s, obstacle = time.monotonic() + timeout_s, None
        while not (state := await anext(changes)).started:
            if state.obstacle not in (None, obstacle):
                obstacle = state.obstacle
                job.start_listener.waiting(f"Waiting for Kubernetes ({obstacle}).")
            if time.monotonic() > give_up_at_s:
                raise RunnerFault(
                    f"Kubernetes did not start the lab in {timeout_s} s "
                    f"({obstacle or 'it gave no reason'}). Try again later.",
                    "unschedulable",
                )
        return state


async def _create(api: Api, body: JsonObject, stop: asyncio.Event) -> None:
    """A stop never cuts a request short: the Job could then appear after its removal."""
    retries = RetryWindow()
    while not stop.is_set():
        try:
            return await api.create_job(body)
        except Unreachable as outage:
            await retries.wait_or_raise(outage)
        except Refused as refusal:
            if refusal.status == HTTPStatus.CONFLICT:
                return None  # An earlier try arrived, and its answer did not.
            raise
    return None


async def _end[T](task: asyncio.Task[T]) -> T | None:
    """Its result, or None if it had to be cancelled."""
    task.cancel()
    await asyncio.wait([task])
    return None if task.cancelled() else task.result()


async def remove_jobs(namespace: str, selector: str) -> str | None:
    """Returns what went wrong, or None once the Jobs are gone and none of their pods runs."""
    try:
        async with connect(namespace) as api:
            await api.delete_jobs(selector)
            with suppress(TimeoutError):
                async with asyncio.timeout(REMOVAL_TIMEOUT_S):
                    while not all(map(is_over, (await api.pods(selector))[0])):  # noqa: ASYNC110
                        await asyncio.sleep(REMOVAL_POLL_S)
                    return None
    except RunnerFault as fault:
        return str(fault)
    return "its node has not ended the pod"
