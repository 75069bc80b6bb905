"""Brings the cluster up in namespaces of its own, and takes it down again."""

from __future__ import annotations

import json
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster import files

HERE = Path(__file__).parent
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
NAMESPACES = ["--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--mount-proc"]
HIERARCHIES = Path("/sys/fs/cgroup")
TIMEOUT_S = 150
POLL_S = 0.5


def why_unavailable() -> str | None:
    if os.geteuid() != 0:
        return "the test cluster needs root"
    for name in ("containerd", "ctr", "runc", "ip", "busybox"):
        if not shutil.which(name, path=SYSTEM_PATH):
            return f"{name} is not installed"
    if not shutil.which("kubelet"):
        return "there is no kubelet on PATH: use `npm run test:kubernetes`"
    return None


@dataclass(frozen=True)
class Node:
    folder: Path
    holder: subprocess.Popen[bytes]

    def inside(self, *command: str | Path, stdin: str | None = None) -> str:
        """Runs a command in the cluster's network and mounts."""
        enter = ["nsenter", f"--target={self.holder.pid}", "--net", "--mount"]
        done = subprocess.run(
            [*enter, *command],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
            env=_environment(self.folder) | {"KUBECONFIG": str(self.folder / "admin.json")},
        )
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return done.stdout

    def kubectl(self, *arguments: str | Path, stdin: str | None = None) -> str:
        """As the cluster's administrator."""
        return self.inside("kubectl", *arguments, stdin=stdin)

    def items(self, *arguments: str) -> list[dict[str, Any]]:
        return list(json.loads(self.kubectl("get", *arguments, "--output=json"))["items"])

    def ctr(self, *arguments: str | Path) -> str:
        return self.inside("ctr", "--namespace=k8s.io", *arguments)

    @contextmanager
    def network(self) -> Iterator[None]:
        """Moves this thread to the cluster's network."""
        with open("/proc/thread-self/ns/net") as ours:  # noqa: SIM117
            with open(f"/proc/{self.holder.pid}/ns/net") as theirs:
                os.setns(theirs)
                try:
                    yield
                finally:
                    os.setns(ours)

    def until(self, condition: Callable[[], object], what: str) -> None:
        give_up_at_s = time.monotonic() + TIMEOUT_S
        while not condition():
            if self.holder.poll() is not None or time.monotonic() > give_up_at_s:
                logs = sorted(self.folder.glob("log/*.log"))
                tails = "".join(f"\n== {log.name}\n{log.read_text()[-1500:]}" for log in logs)
                raise RuntimeError(f"The test cluster never had {what}.{tails}")
            time.sleep(POLL_S)


@contextmanager
def running_node(toolchain: Path) -> Iterator[Node]:
    with tempfile.TemporaryDirectory(prefix="ringside-cluster-") as name, _cgroups() as groups:
        folder = Path(name)
        files.write_all(folder, toolchain)
        scripts: list[str | Path] = ["bash", HERE / "enclose.sh", "bash", HERE / "daemons.sh"]
        place = {"FOLDER": name, "NODE": files.NODE, "ADDRESS": files.ADDRESS}
        with (folder / "log/start.log").open("w") as log:
            holder = subprocess.Popen(
                # Should this process be killed, the cluster goes with it.
                ["setpriv", "--pdeathsig=KILL", "unshare", *NAMESPACES, "--kill-child", *scripts],
                env=_environment(folder) | place | {"CGROUPS": "\n".join(map(str, groups))},
                stdout=log,
                stderr=log,
            )
        try:
            node = Node(folder, holder)
            # Before that, a command could still land in the host's network.
            node.until((folder / "log/kubelet.log").exists, "an API server")
            yield node
        finally:
            _stop(holder)


def _environment(folder: Path) -> dict[str, str]:
    """The system's runc comes first, as it is the one that its containerd was built for."""
    programs = Path(shutil.which("kubelet") or "").parent
    return {"PATH": f"{SYSTEM_PATH}:{programs}", "HOME": str(folder)}


def _stop(holder: subprocess.Popen[bytes]) -> None:
    """The namespace's first process takes all others with it, and the holder waits for that."""
    with suppress(FileNotFoundError):
        for pid in Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text().split():
            os.kill(int(pid), signal.SIGKILL)
    holder.wait(TIMEOUT_S)


@contextmanager
def _cgroups() -> Iterator[list[Path]]:
    name = f"ringside-cluster-{secrets.token_hex(4)}"
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    # On cgroup v2 a group with processes, as ours is, cannot pass controllers on.
    parents = [
        HIERARCHIES / controllers.removeprefix("name=") / path.lstrip("/")
        for _, controllers, path in lines
        if controllers
    ] or [HIERARCHIES]
    groups = [parent / name for parent in parents]
    try:
        for group in groups:
            group.mkdir()
            for file in ("cpuset.cpus", "cpuset.mems"):
                if (group.parent / file).exists():
                    (group / file).write_text((group.parent / file).read_text())
        yield groups
    finally:
        for group in groups:
            for folder, _, _ in os.walk(group, topdown=False):
                with suppress(OSError):
                    os.rmdir(folder)
