"""What Ringside adds to a Job on the test cluster, and the capacity that its run times give."""

from __future__ import annotations

import asyncio
import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import aclosing, suppress
from pathlib import Path
from statistics import median

from bench import capacity
from bench.backend import LAB, TIMEOUT_S, Backend, Place, new_place, started, until
from bench.finding import Finding
from cluster import node
from cluster.deployed import LABS, deployed_cluster
from ringside import checkout
from ringside.catalogue.loading import load_catalogue
from ringside.catalogue.manifest import Manifest
from ringside.runner.base import Job
from ringside.runner.engine.toolchain_podman import toolchain_podman
from ringside.runner.kubernetes.api import Refused, connect
from ringside.runner.kubernetes.hardening import JOB_LABEL, Sandbox, job_object, new_job_name
from ringside.runner.kubernetes.runner import remove_jobs
from ringside.runner.slots import Slot

PAIRS = 9
POLL_S = 0.05
MOST_ADDED_S = 1.5
PRESETS = 4
SLOTS_BY_STUDENTS = {200: (1, 4, 16), 2000: (4, 16, 64, 256)}


def measure() -> Iterator[Finding]:
    what = "A click's first live number, after a bare Job's first log line"
    target = f"{MOST_ADDED_S} s at most"
    if reason := node.why_unavailable():
        yield Finding(what, target, reason, None)
        return
    toolchain, cache, build = (
        Path(os.environ[f"RINGSIDE_{name}_DIR"]) for name in ("TOOLCHAIN", "CACHE", "BUILD")
    )
    lab = load_catalogue(checkout.ROOT / "labs").find(LAB)
    with deployed_cluster(toolchain, toolchain_podman(toolchain, cache)) as cluster:
        os.environ["KUBECONFIG"] = str(cluster.kubeconfig())
        image = cluster.lab_image(build)

        def rest() -> None:
            until(lambda: not cluster.node.items("pods", LABS), "the last pod to go")

        with (  # fmt: skip
            cluster.node.network(),
            new_place("cluster", runner="kubernetes", kubernetes_image=image) as place,
            started(place) as backend,
        ):
            bare_s, click_s = [], []
            for _ in range(PAIRS):
                rest()
                bare_s.append(asyncio.run(_bare_job_s(place, lab)))
                rest()
                click_s.append(_click_s(backend))
            run_times_s = [_run_s(backend, **preset.params) for preset in lab.presets[:PRESETS]]

    added_s = sorted(click - bare for click, bare in zip(click_s, bare_s))
    shown = f"{median(added_s):.2f} s ({added_s[0]:.2f} to {added_s[-1]:.2f} in {PAIRS} pairs)"
    shown += f": medians of {median(click_s):.2f} and {median(bare_s):.2f} s"
    yield Finding(what, target, shown, median(added_s) <= MOST_ADDED_S)
    times = ", ".join(f"{seconds:.1f}" for seconds in run_times_s)
    yield Finding(f"A slot's time for {PRESETS} presets of `{LAB}`", "", f"{times} s", True)
    yield from _simulate(run_times_s)


def _simulate(run_times_s: list[float]) -> Iterator[Finding]:
    for students, choices in SLOTS_BY_STUDENTS.items():
        for slots in choices:
            parts = []
            for how, share in (("shared", True), ("a run each", False)):
                waits = capacity.waits_s(students, slots, run_times_s, share=share)
                parts.append(f"{how}: median {median(waits):.0f} s, last {waits[-1]:.0f} s")
            what = f"Simulated: {students} students, {slots} slot(s)"
            yield Finding(what, "", "; ".join(parts), True)


async def _bare_job_s(place: Place, lab: Manifest) -> float:
    """The same pod, with nothing of Ringside's around it: its log is polled until it has a byte."""
    job = Job("bare", ["run", LAB], lab.limits, Slot(0, ()), TIMEOUT_S)
    name, namespace = new_job_name(job), place.settings.kubernetes_namespace
    body, selector = job_object(Sandbox(place.settings, "bare"), job, name), f"{JOB_LABEL}={name}"
    try:
        async with connect(namespace) as api, asyncio.timeout(TIMEOUT_S):
            await api.version()
            began_s = time.monotonic()
            await api.create_job(body)
            while True:
                for pod in (await api.pods(selector))[0]:
                    with suppress(Refused):
                        async with aclosing(api.log(pod["metadata"]["name"], follow=False)) as log:
                            async for _ in log:
                                return time.monotonic() - began_s
                await asyncio.sleep(POLL_S)
    finally:
        await remove_jobs(namespace, selector)


def _click_s(backend: Backend) -> float:
    site = backend.api_url.removesuffix("api/v1")
    command = ["node", str(checkout.ROOT / "site/tools/click.ts"), site, "1"]
    return float(json.loads(subprocess.check_output(command, timeout=TIMEOUT_S))["first_number_s"])


def _run_s(backend: Backend, **params: object) -> float:
    """Straight after the run before it, as in a full queue."""
    began_s = time.monotonic()
    *_, end = backend.events(backend.submit(**params))
    if end.json()["status"] != "succeeded":
        raise RuntimeError(f"A run failed: {end.data}")
    return time.monotonic() - began_s
