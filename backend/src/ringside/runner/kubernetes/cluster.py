"""Examines a cluster by running a Job on it."""

import logging
from functools import partial

from ringside.config.settings import Settings
from ringside.errors import HostProblem
from ringside.output.lines import Environment, LabWarning
from ringside.runner.base import Conditions, Host, RunnerFault
from ringside.runner.engine.hardening import INSTALLATION_LABEL
from ringside.runner.kubernetes.api import connect
from ringside.runner.kubernetes.hardening import Sandbox, why_not
from ringside.runner.kubernetes.runner import JobRunner, remove_jobs
from ringside.runner.probe import ProbeFailed, answer_in, probe_job, run_probe
from ringside.runner.slots import Slot
from ringside.runs import JsonObject, RunWarning

log = logging.getLogger(__name__)

OPEN_NETWORK = RunWarning(
    code="no_network_policy",
    message=(
        "No network policy denies the labs all traffic, so their pods can reach the cluster's "
        "network: apply the one in deploy/kubernetes."
    ),
)


async def examine_cluster(
    settings: Settings, installation_id: str, slot: Slot, *, sweep: bool
) -> Host:
    namespace = settings.kubernetes_namespace
    try:
        async with connect(namespace) as api:
            version = await api.version()
            warnings = [] if denies_all(await api.network_policies()) else [OPEN_NETWORK]
        ours = f"{INSTALLATION_LABEL}={installation_id}"
        if sweep and (complaint := await remove_jobs(namespace, ours)):
            log.warning("Could not remove the last backend's Jobs: %s", complaint)
        conditions = Conditions({"engine": f"kubernetes {version}"}, warnings)
        runner = JobRunner(Sandbox(settings, installation_id), conditions)
        lines = await run_probe(runner, probe_job(slot), settings.kubernetes_start_timeout_s)
    except ProbeFailed as fault:
        raise HostProblem(
            f"The cluster cannot run the lab's image ({fault}): check that "
            "RINGSIDE_KUBERNETES_IMAGE was built from this version of Ringside."
        ) from None
    except RunnerFault as fault:
        raise HostProblem(str(fault)) from None
    # Only a pod can tell these: reading a node would take rights over the whole cluster.
    facts = {
        k: v for line in lines if isinstance(line, Environment) for k, v in line.values.items()
    }
    own = [RunWarning(code=w.code, message=w.message) for w in lines if isinstance(w, LabWarning)]
    return Host(
        runner=runner,
        description=f"Kubernetes {version}, in the namespace {namespace}",
        kernel=str(facts.get("kernel", "of no known version")),
        io_uring_problem=answer_in(lines).io_uring_problem,
        warnings=warnings + own,
        passed_over=[],
        kernel_lacks=answer_in(lines).lacks,
        rules_out=why_not,
        ping=partial(_version, namespace),
    )


async def _version(namespace: str) -> str:
    async with connect(namespace) as api:
        return await api.version()


def denies_all(policies: list[JsonObject]) -> bool:
    """Policies add up, so one that allows anything may undo the rest."""
    specs = [policy["spec"] for policy in policies]
    denied = {kind for spec in specs if not spec.get("podSelector") for kind in spec["policyTypes"]}
    allows = any(spec.get("ingress") or spec.get("egress") for spec in specs)
    return denied == {"Ingress", "Egress"} and not allows
