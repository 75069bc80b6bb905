"""What an engine says about itself, above all which limits it can enforce."""

import json
from dataclasses import dataclass
from typing import Any

from ringside.runner.engine import Engine, EngineError

CONTROLLERS = frozenset({"memory", "pids", "cpuset", "cpu"})


@dataclass(frozen=True)
class EngineFacts:
    version: str
    kernel: str
    rootless: bool
    seccomp: bool
    storage_driver: str
    cgroup_version: int
    controllers: frozenset[str]

    def why_no(self, controller: str) -> str:
        if self.rootless and self.cgroup_version == 1:
            return "a rootless engine has no cgroups on cgroup v1"
        if self.rootless:
            return f"systemd has not delegated the {controller} controller to this user's session"
        return f"the host has no {controller} cgroup controller"


async def read_facts(engine: Engine) -> EngineFacts:
    text = await engine.call("info", "--format", "{{json .}}")
    try:
        info = json.loads(text)
        # Some Docker clients exit with 0 even though no daemon answered.
        if errors := info.get("ServerErrors"):
            raise EngineError(engine, str(errors[0]).rstrip("."))
        return podman_facts(info) if engine.kind == "podman" else docker_facts(info)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise EngineError(engine, "`info` gave an answer that Ringside cannot read") from None


def podman_facts(info: Any) -> EngineFacts:
    host = info["host"]
    rootless = host["security"]["rootless"]
    cgroup_version = int(host["cgroupVersion"].removeprefix("v"))
    # Without systemd, rootless Podman lists controllers that it has no right to write to.
    delegated = cgroup_version == 2 and host["cgroupManager"] == "systemd"
    usable = host["cgroupControllers"] if delegated or not rootless else None
    return EngineFacts(
        version=info["version"]["Version"],
        kernel=host["kernel"],
        rootless=rootless,
        seccomp=host["security"]["seccompEnabled"],
        storage_driver=info["store"]["graphDriverName"],
        cgroup_version=cgroup_version,
        controllers=CONTROLLERS.intersection(usable or ()),
    )


def docker_facts(info: Any) -> EngineFacts:
    options = {option.split(",")[0] for option in info["SecurityOptions"] or ()}
    flags = {"memory": "MemoryLimit", "pids": "PidsLimit", "cpuset": "CPUSet", "cpu": "CpuCfsQuota"}
    usable = [name for name, flag in flags.items() if info[flag] and info["CgroupDriver"] != "none"]
    return EngineFacts(
        version=info["ServerVersion"],
        kernel=info["KernelVersion"],
        rootless="name=rootless" in options,
        seccomp="name=seccomp" in options,
        storage_driver=info["Driver"],
        cgroup_version=int(info["CgroupVersion"]),
        controllers=frozenset(usable),
    )
