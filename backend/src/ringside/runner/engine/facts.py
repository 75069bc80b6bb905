"""What an engine says about itself, above all which limits it can enforce."""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ringside.runner.engine.client import Engine, EngineError

CONTROLLERS = frozenset({"memory", "pids", "cpuset", "cpu"})
# The first with `--ipc=none`, and the first with `--pull=never`.
OLDEST = {"podman": "4.1", "docker": "20.10"}
FIRST_PODMAN_WITH_PASTA_BY_DEFAULT = "5.0"
# What systemd lets a user's own manager, and so their containers, control.
DELEGATED = "/sys/fs/cgroup/user.slice/user-{uid}.slice/user@{uid}.service/cgroup.controllers"


@dataclass(frozen=True)
class EngineFacts:
    """An engine's version and abilities, from its `info` command."""

    version: str
    kernel: str
    rootless: bool
    seccomp: bool
    storage_driver: str
    cgroup_version: int
    cgroup_manager: str
    runtime: str
    controllers: frozenset[str]
    # Those that it was asked for, and that a container then did not have.
    ignored_controllers: frozenset[str] = frozenset()
    remote: bool = False
    defaults_to_pasta: bool = False

    def why_no(self, controller: str) -> str:
        if controller in self.ignored_controllers:
            return f"the engine accepts a {controller} limit, but does not apply it"
        if not self.rootless:
            return f"the host has no {controller} cgroup controller"
        if self.cgroup_version == 1:
            return "a rootless engine has no cgroups on cgroup v1"
        if self.cgroup_manager != "systemd":
            return (
                "a rootless engine gets its cgroups from the user's own systemd, and is not using "
                "one (install dbus-user-session, and log in directly, not with su)"
            )
        return (
            f"systemd has not delegated the {controller} controller to this user "
            "(step 1 of docs/hosting.md does that)"
        )


def is_older(version: str, than: str) -> bool:
    """By the first two numbers. A version with none, as a development build has, is not older."""
    ours, theirs = ([int(n) for n in re.findall(r"\d+", text)[:2]] for text in (version, than))
    return bool(ours) and ours < theirs


async def read_facts(engine: Engine) -> EngineFacts:
    text = await engine.call("info", "--format", "{{json .}}")
    try:
        info = json.loads(text)
        # Some Docker clients exit with 0 even though no daemon answered.
        if errors := info.get("ServerErrors"):
            raise EngineError(engine, str(errors[0]).rstrip("."))
        _require_usable(engine, info)
        facts = podman_facts(info) if engine.kind == "podman" else docker_facts(info)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise EngineError(engine, "`info` gave an answer that Ringside cannot read") from None
    return facts if engine.socket or facts.remote else _as_delegated(facts)


def _require_usable(engine: Engine, info: Any) -> None:
    if engine.kind == "docker" and "buildahVersion" in info.get("host", ()):
        fix = "set RINGSIDE_RUNNER to podman, or unset it"
        raise EngineError(engine, "this docker command is Podman's stand-in for it", fix)
    version = info["version"]["Version"] if engine.kind == "podman" else info["ServerVersion"]
    if is_older(version, oldest := OLDEST[engine.kind]):
        fix = f"upgrade it to {oldest} or later"
        raise EngineError(engine, f"version {version} is too old", fix)


def _as_delegated(facts: EngineFacts) -> EngineFacts:
    """Rootless, Podman reports its terminal's cgroup, and Docker the one above the user's."""
    if not (facts.rootless and facts.cgroup_version == 2 and facts.cgroup_manager == "systemd"):
        return facts
    try:
        delegated = Path(DELEGATED.format(uid=os.geteuid())).read_text().split()
    except OSError:
        return facts
    return replace(facts, controllers=CONTROLLERS.intersection(delegated))


def podman_facts(info: Any) -> EngineFacts:
    host, version = info["host"], info["version"]["Version"]
    rootless = host["security"]["rootless"]
    cgroup_version = int(host["cgroupVersion"].removeprefix("v"))
    # Without systemd, rootless Podman lists controllers that it has no right to write to.
    delegated = cgroup_version == 2 and host["cgroupManager"] == "systemd"
    usable = host["cgroupControllers"] if delegated or not rootless else None
    usual = "slirp4netns" if is_older(version, FIRST_PODMAN_WITH_PASTA_BY_DEFAULT) else "pasta"
    return EngineFacts(
        version=version,
        kernel=host["kernel"],
        rootless=rootless,
        seccomp=host["security"]["seccompEnabled"],
        storage_driver=info["store"]["graphDriverName"],
        cgroup_version=cgroup_version,
        cgroup_manager=host["cgroupManager"],
        runtime=host["ociRuntime"]["version"].partition("\n")[0],
        controllers=CONTROLLERS.intersection(usable or ()),
        remote=host["serviceIsRemote"],
        defaults_to_pasta=rootless and host.get("rootlessNetworkCmd", usual) == "pasta",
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
        cgroup_manager=info["CgroupDriver"],
        runtime=f"{info['DefaultRuntime']} {info.get('RuncCommit', {}).get('ID', '')}".strip(),
        controllers=frozenset(usable),
    )
