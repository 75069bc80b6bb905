"""A private Docker daemon."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rig.enclosure import NAME_SERVER, SYSTEM_PATH, Daemon, enclosed


def why_unavailable() -> str | None:
    if os.geteuid() != 0:
        return "a private dockerd needs root"
    for name in ("dockerd", "docker", "ip"):
        if not shutil.which(name, path=SYSTEM_PATH):
            return f"{name} is not installed"
    return None


@contextmanager
def docker_daemon(*options: str, in_memory: bool = False) -> Iterator[Daemon]:
    """`in_memory` keeps the images in the daemon's own /run, where deleting them takes no time."""
    # Not under pytest's folder: a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="ringside-dockerd-") as folder:
        cgroup, socket = Path(folder).name, Path(folder, "socket")
        data = "/run/data" if in_memory else f"{folder}/data"
        command = ["dockerd", f"--data-root={data}", f"--host=unix://{socket}"]
        # A relative cgroup parent keeps its containers under the cgroup of these tests.
        command += ["--exec-opt=native.cgroupdriver=cgroupfs", f"--cgroup-parent={cgroup}"]
        try:
            with enclosed([*command, f"--dns={NAME_SERVER}", *options], socket, {}) as daemon:
                yield daemon
        finally:
            _remove_cgroups(cgroup)


@contextmanager
def private_dockerd() -> Iterator[str]:
    """Yields the value for DOCKER_HOST, of a daemon for containers that have no network."""
    with docker_daemon("--iptables=false") as daemon:
        yield daemon.address


def _remove_cgroups(name: str) -> None:
    for top in list(Path("/sys/fs/cgroup").glob(f"**/{name}")):
        for folder, _, _ in top.walk(top_down=False):
            with suppress(OSError):
                folder.rmdir()
