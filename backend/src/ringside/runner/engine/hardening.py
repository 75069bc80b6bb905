"""The hardened container: the only kind that Ringside starts."""

import math
import resource
from dataclasses import dataclass
from pathlib import Path

from ringside.catalogue.manifest import MIB
from ringside.runner.base import SCRATCH, Job
from ringside.runner.engine import rootless
from ringside.runner.engine.client import Engine
from ringside.runner.engine.facts import EngineFacts, is_older
from ringside.runner.engine.seccomp import Profiles
from ringside.runs import RunWarning

RUN_LABEL = "ringside.run"
INSTALLATION_LABEL = "ringside.installation"

# The kernel counts locked memory, and so rings, per user. Each slot gets a user of its own.
FIRST_UID = 10000
# RLIMIT_NPROC counts a user's processes across containers, so it is loose beside a pids cgroup.
LOOSE_NPROC = 4096
# RLIMIT_DATA also counts what is mapped and never touched, such as thread stacks. It binds the
# runtime too, which crashes before it starts the lab if the limit is below its own mappings.
UNTOUCHED_DATA_MIB = 128
# The backend's deadline comes first, so that the reader is told of a timeout and not of a kill.
ENGINE_TIMEOUT_MARGIN_S = 5
FIRST_DOCKER_WITH_BPF = "23"
COMPILER_TMP_MIB = 32

# Each helper's gateway, 10.0.2.2, stands for the host's loopback. It forwards no port inwards, and
# its sockets on the host are bound to loopback, from which no packet can leave the machine.
HELPER_OPTIONS = {
    # Without -I, pasta would name its tap device after the outbound interface, which is taken.
    "pasta": "-4,-I,tap0,-a,10.0.2.100,-n,24,-g,10.0.2.2,--map-gw,-o,127.0.0.1,--outbound-if4,lo",
    "slirp4netns": "allow_host_loopback=true,enable_ipv6=false,outbound_addr=127.0.0.1",
}


@dataclass(frozen=True)
class Sandbox:
    """What every container of one installation has in common."""

    engine: Engine
    facts: EngineFacts
    installation_id: str
    image_id: str
    profiles: Profiles
    allow_host_network: bool = False

    def network_problem(self) -> str | None:
        """A clause on why this engine can give a container no network of its own, with the fix."""
        is_ours = self.engine.kind == "podman" and self.facts.rootless and not self.facts.remote
        return rootless.tun_problem() if is_ours else None


def container_name(job: Job) -> str:
    return bridge_name(job) + (f"-{job.container}" if job.container else "")


def bridge_name(job: Job) -> str:
    return f"ringside-{job.run_id}" + (f".{job.serial}" if job.serial else "")


def bridge_arguments(sandbox: Sandbox, job: Job) -> list[str]:
    """Makes a network with no route out, on which the host has no address."""
    if sandbox.engine.kind == "podman":
        no_gateway = "--disable-dns"
    else:
        no_gateway = "--opt=com.docker.network.bridge.inhibit_ipv4=true"
    flags = ["--driver=bridge", "--internal", no_gateway, *_labels(sandbox, job)]
    return ["network", "create", *flags, bridge_name(job)]


def run_arguments(sandbox: Sandbox, job: Job, seccomp_profile: Path) -> list[str]:
    """The engine's arguments for one job. docs/security.md explains each."""
    limits, controllers = job.limits, sandbox.facts.controllers
    # Podman passes a capability on to any user. Docker sets no ambient ones, so only root keeps it.
    needs_root = job.allows.capabilities and sandbox.engine.kind == "docker"
    uid = 0 if needs_root else FIRST_UID + job.slot.index
    nproc = max(LOOSE_NPROC, limits.pids) if "pids" in controllers else limits.pids
    flags = [
        f"--name={container_name(job)}",
        *_labels(sandbox, job),
        "--interactive",
        "--pull=never",
        "--log-driver=none",
        "--stop-timeout=0",
        f"--user={uid}:{uid}",
        "--cap-drop=ALL",
        *(f"--cap-add={capability}" for capability in job.allows.capabilities),
        "--security-opt=no-new-privileges",
        "--read-only",
        "--ipc=none",
        f"--network={_network(job)}",
        _ulimit("core", 0),
        _ulimit("nofile", _within_hard_limit(resource.RLIMIT_NOFILE, limits.nofile)),
        _ulimit("nproc", _within_hard_limit(resource.RLIMIT_NPROC, nproc)),
    ]
    if job.seccomp != "engine-default":
        flags.append(f"--security-opt=seccomp={seccomp_profile}")
    if job.network:
        flags.append("--tmpfs=/lend:size=4k,mode=1777,noexec")
    if job.compiler_image:
        flags.append(f"--tmpfs=/tmp:size={COMPILER_TMP_MIB}m,mode=1777,noexec")
    if job.input:
        # Each engine would otherwise show a reader's code its own copy of a file of the host's.
        is_podman = sandbox.engine.kind == "podman"
        flags += ["--no-hosts"] if is_podman else ["--dns=192.0.2.1", "--dns-search=."]
    if limits.scratch_mib:
        # A volume with no name is on the engine's own disk, and is removed with its container.
        flags.append(f"--mount=type=volume,destination={SCRATCH}")
        flags.append(_ulimit("fsize", limits.scratch_mib * MIB))
    if job.shares_pids_with:
        flags.append(f"--pid=container:{job.shares_pids_with}")
    flags += [f"--sysctl={name}={value}" for name, value in job.sysctls.items()]
    if "memory" in controllers:
        flags += [f"--memory={limits.memory_mib}m", f"--memory-swap={limits.memory_mib}m"]
    else:
        data_bytes = (limits.memory_mib + UNTOUCHED_DATA_MIB) * MIB
        flags.append(_ulimit("data", _within_hard_limit(resource.RLIMIT_DATA, data_bytes)))
    if "pids" in controllers:
        flags.append(f"--pids-limit={limits.pids}")
    if "cpuset" in controllers:
        flags.append(f"--cpuset-cpus={job.slot.cpu_list}")
    # A quota throttles in bursts, which shows in the tail. Beside a cpuset it must be asked for.
    if job.quota:
        flags += [f"--cpu-quota={job.quota.quota_us}", f"--cpu-period={job.quota.period_us}"]
    elif "cpu" in controllers and "cpuset" not in controllers:
        flags.append(f"--cpus={len(job.slot.cpus)}")
    if sandbox.engine.kind == "podman":
        flags += [
            "--read-only-tmpfs=false",
            "--http-proxy=false",
            f"--timeout={math.ceil(job.deadline_s) + ENGINE_TIMEOUT_MARGIN_S}",
        ]
    return ["run", *flags, job.compiler_image or sandbox.image_id, *job.arguments]


def shortfalls(facts: EngineFacts, job: Job) -> list[RunWarning]:
    """A warning for each limit that `run_arguments` could not ask for in full."""
    substitutes = {
        "memory": "Memory is limited per process, and not for the container as a whole",
        "pids": "Processes are limited per user, and not per container",
        "cpuset": "No cpuset confines the container, so the lab pins itself",
    }
    warnings = [
        RunWarning(code=f"no_{name}_cgroup", message=f"{substitute}: {facts.why_no(name)}.")
        for name, substitute in substitutes.items()
        if name not in facts.controllers
    ]
    nofile = _within_hard_limit(resource.RLIMIT_NOFILE, job.limits.nofile)
    if nofile < job.limits.nofile:
        message = (
            f"The lab may open {nofile} files and asks for {job.limits.nofile}, so large runs "
            "may fail: raise the hard limit (`ulimit -Hn`) that Ringside starts with."
        )
        warnings.append(RunWarning(code="low_file_limit", message=message))
    return warnings


def why_no_bpf(sandbox: Sandbox) -> str | None:
    """Why this engine cannot give a container CAP_BPF, with the fix."""
    facts = sandbox.facts
    if facts.rootless:
        return "A rootless container cannot load eBPF programs: use an engine that runs as root."
    if sandbox.engine.kind == "docker" and is_older(facts.version, FIRST_DOCKER_WITH_BPF):
        return (
            f"Docker {facts.version} cannot grant CAP_BPF: upgrade to {FIRST_DOCKER_WITH_BPF} or "
            "later, or use Podman as root."
        )
    return None


def _labels(sandbox: Sandbox, job: Job) -> list[str]:
    return [
        f"--label={RUN_LABEL}={job.run_id}",
        f"--label={INSTALLATION_LABEL}={sandbox.installation_id}",
    ]


def _network(job: Job) -> str:
    if job.network == "bridge":
        return bridge_name(job)
    if job.network in HELPER_OPTIONS:
        return f"{job.network}:{HELPER_OPTIONS[job.network]}"
    return job.network or "none"


def _ulimit(name: str, value: int) -> str:
    return f"--ulimit={name}={value}:{value}"


def _within_hard_limit(which: int, wanted: int) -> int:
    # A container that asks for more than the engine has does not start.
    hard = resource.getrlimit(which)[1]
    return wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
