"""Follows a Job's one pod, through any break in the connection."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from ringside.runner.base import RunnerFault
from ringside.runner.kubernetes.api import Api, RetryWindow, Unreachable
from ringside.runner.kubernetes.hardening import JOB_LABEL
from ringside.runner.kubernetes.pod_state import PodState, evicted, state_of

# Some obstacles change no pod and show only as events, so before the start a watch is short.
STARTING_WATCH_S = 3
RUNNING_WATCH_S = 30
QUOTA_IS_FULL = re.compile("exceeded quota|status unknown for quota")


async def pod_states(api: Api, job_name: str) -> AsyncGenerator[PodState]:
    """Yields at each change, and every few seconds until the start.

    An obstacle is left out until it has outlasted a watch: the pod before may be just leaving.
    """
    selector, retries = f"{JOB_LABEL}={job_name}", RetryWindow()
    state, slow = PodState(), False
    while True:
        try:
            pods, version = await api.pods(selector)
            retries.reset()
            if state.pod and not pods:
                raise evicted("it was deleted")
            state = state_of(pods[0]) if pods else state
            if slow and not state.started:
                yield replace(state, obstacle=await _obstacle(api, job_name, state))
            else:
                yield replace(state, obstacle=None)
            for_s = RUNNING_WATCH_S if state.started else STARTING_WATCH_S
            async with aclosing(api.pod_changes(selector, version, for_s)) as changes:
                async for pod in changes:
                    state = state_of(pod)
                    yield replace(state, obstacle=None)
            slow = True
        except Unreachable as outage:
            await retries.wait_or_raise(outage)


async def _obstacle(api: Api, job_name: str, state: PodState) -> str | None:
    if state.pod:
        return state.obstacle or await api.last_warning(state.pod)
    complaint = await api.last_warning(job_name)
    # A Job is accepted even if its pod never will be. Only a quota makes room by itself.
    if complaint and "forbidden" in complaint and not QUOTA_IS_FULL.search(complaint):
        raise RunnerFault(f"Kubernetes will not create the lab's pod ({complaint}).")
    return complaint
