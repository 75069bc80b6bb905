"""Follows a Job's one pod, through any break in the connection."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from ringside.runner.base import RunnerFault
from ringside.runner.kubernetes.api import Api, Patience, Unreachable
from ringside.runner.kubernetes.hardening import JOB_LABEL
from ringside.runner.kubernetes.standing import Standing, evicted, standing_of

# Some obstacles change no pod and show only as events, so before the start a watch is short.
STARTING_WATCH_S = 3
RUNNING_WATCH_S = 30
QUOTA_IS_FULL = re.compile("exceeded quota|status unknown for quota")


async def standings(api: Api, job_name: str) -> AsyncGenerator[Standing]:
    """Yields at each change, and every few seconds until the start.

    An obstacle is left out until it has outlasted a watch: the pod before may be just leaving.
    """
    selector, patience = f"{JOB_LABEL}={job_name}", Patience()
    standing, slow = Standing(), False
    while True:
        try:
            pods, version = await api.pods(selector)
            patience.answered()
            if standing.pod and not pods:
                raise evicted("it was deleted")
            standing = standing_of(pods[0]) if pods else standing
            if slow and not standing.started:
                yield replace(standing, obstacle=await _obstacle(api, job_name, standing))
            else:
                yield replace(standing, obstacle=None)
            for_s = RUNNING_WATCH_S if standing.started else STARTING_WATCH_S
            async with aclosing(api.pod_changes(selector, version, for_s)) as changes:
                async for pod in changes:
                    standing = standing_of(pod)
                    yield replace(standing, obstacle=None)
            slow = True
        except Unreachable as outage:
            await patience.endure(outage)


async def _obstacle(api: Api, job_name: str, standing: Standing) -> str | None:
    if standing.pod:
        return standing.obstacle or await api.last_warning(standing.pod)
    complaint = await api.last_warning(job_name)
    # A Job is accepted even if its pod never will be. Only a quota makes room by itself.
    if complaint and "forbidden" in complaint and not QUOTA_IS_FULL.search(complaint):
        raise RunnerFault(f"Kubernetes will not create the lab's pod ({complaint}).")
    return complaint
