"""What `ringside doctor` asks of a cluster, besides running a Job on it."""

import math
import re
from collections.abc import AsyncIterator
from dataclasses import replace

from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import MIB
from ringside.cli.doctor.finding import Finding
from ringside.config.settings import Settings
from ringside.runner.base import Host, RunnerFault
from ringside.runner.kubernetes.api import Api, connect
from ringside.runner.kubernetes.cluster import OPEN_NETWORK
from ringside.runner.kubernetes.hardening import distinct_permissions, why_not
from ringside.runner.probe import probe_job, run_probe
from ringside.runner.selection import slots_for
from ringside.runs import JsonObject

# deploy/kubernetes grants exactly these, as group, resource and verb.
RIGHTS = [
    ("batch", "jobs", "create"),
    ("batch", "jobs", "deletecollection"),
    ("", "pods", "list"),
    ("", "pods", "watch"),
    ("", "pods/log", "get"),
    ("", "events", "list"),
    ("", "namespaces", "get"),
    ("", "resourcequotas", "list"),
    ("networking.k8s.io", "networkpolicies", "list"),
]
ENFORCE_LABEL = "pod-security.kubernetes.io/enforce"
SUFFIXES: dict[str, float] = {"": 1, "m": 1e-3}
SUFFIXES |= {prefix: 1000**power for power, prefix in enumerate("kMGTPE", start=1)}
SUFFIXES |= {f"{prefix}i": 1024**power for power, prefix in enumerate("KMGTPE", start=1)}


async def check_namespace(settings: Settings, catalogue: Catalogue) -> AsyncIterator[Finding]:
    try:
        async with connect(settings.kubernetes_namespace) as api:
            yield (rights := await _check_rights(api))
            if rights.verdict != "FAIL":
                yield await _check_pod_security(api)
                yield _check_quota(await api.quotas(), settings, catalogue)
    except RunnerFault as fault:
        yield Finding("FAIL", str(fault))


async def check_pods(
    settings: Settings, catalogue: Catalogue, host: Host
) -> AsyncIterator[Finding]:
    for warning in host.warnings:
        yield Finding("warn", warning.message)
    codes = {warning.code for warning in host.warnings}
    if "cores_not_exclusive" not in codes:
        yield Finding("ok", f"a pod had {settings.kubernetes_cpus} CPU(s) to itself")
    if OPEN_NETWORK.code not in codes:
        yield Finding("ok", "a network policy denies them all traffic, if the cluster enforces it")
    yield Finding("note", "Their limits on processes and open files are each node's own.")
    # The first Job had the common profile. This starts one under each of the others.
    for whose, allows in distinct_permissions(catalogue).items():
        if allows.syscalls:
            job = replace(probe_job(slots_for(settings)[-1]), allows=allows)
            try:
                await run_probe(host.runner, job, settings.kubernetes_start_timeout_s)
                yield Finding("ok", f"a node has the seccomp profile of {whose}")
            except RunnerFault as fault:
                yield Finding("FAIL", f"{whose}: {fault}")


def amount(quantity: str) -> float:
    """A Kubernetes quantity, such as 500m, 8Gi or 1e3."""
    suffix = re.sub(r"^.*[\d.]", "", quantity)
    return float(quantity.removesuffix(suffix)) * SUFFIXES[suffix]


async def _check_rights(api: Api) -> Finding:
    lacking = []
    for group, path, verb in RIGHTS:
        resource, _, subresource = path.partition("/")
        asked = {"group": group, "resource": resource, "subresource": subresource, "verb": verb}
        if not await api.may(asked):
            lacking.append(f"{verb} {path}")
    if lacking:
        return Finding(
            "FAIL",
            f"In the namespace {api.namespace}, Ringside may not {', '.join(lacking)}: "
            "apply the role in deploy/kubernetes, or set RINGSIDE_KUBERNETES_NAMESPACE.",
        )
    if await api.may({"namespace": "", "resource": "secrets", "verb": "list"}):
        return Finding(
            "warn", "These credentials can read every secret: use the service account ringside."
        )
    return Finding("ok", f"Ringside has the rights that it needs in {api.namespace}")


async def _check_pod_security(api: Api) -> Finding:
    if (await api.namespace_labels()).get(ENFORCE_LABEL) == "restricted":
        return Finding("ok", 'the namespace enforces the "restricted" Pod Security level')
    return Finding(
        "warn",
        "Whoever has Ringside's credentials could start a privileged pod: "
        f"label the namespace {ENFORCE_LABEL}=restricted.",
    )


def _check_quota(quotas: list[JsonObject], settings: Settings, catalogue: Catalogue) -> Finding:
    runnable = [lab for lab in catalogue if not why_not(lab, lab.with_defaults({}))]
    memory = max((lab.limits.memory_mib for lab in runnable), default=1) * MIB
    each = {"cpu": settings.kubernetes_cpus, "memory": memory, "pods": 1, "count/jobs.batch": 1}
    rooms = [
        math.floor(amount(quantity) / each[resource])
        for quota in quotas
        for name, quantity in quota["spec"].get("hard", {}).items()
        if (resource := name.removeprefix("requests.").removeprefix("limits.")) in each
    ]
    slots = settings.kubernetes_slots
    if not rooms:
        return Finding("warn", "No quota bounds the labs: apply the one in deploy/kubernetes.")
    if min(rooms) < slots:
        return Finding(
            "warn",
            f"The quota has room for {min(rooms)} run(s), and there are {slots} slots: "
            "raise it, or lower RINGSIDE_KUBERNETES_SLOTS.",
        )
    return Finding("ok", f"the quota has room for {min(rooms)} run(s), for {slots} slot(s)")
