"""A private Docker daemon, in namespaces of its own, so that it changes nothing on the host."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rig.waiting import until

SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"

# dockerd raises host-wide sysctls if it can, so only its own `net` subtree stays writable.
# A relative cgroup parent keeps its containers under the cgroup of these tests.
SCRIPT = """
for folder in /run /etc/docker /opt; do
    if [ -d $folder ]; then mount -t tmpfs tmpfs $folder; fi
done
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
mount --make-rshared /
exec dockerd --data-root "$1/data" --host "unix://$1/socket" --iptables=false \
    --exec-opt native.cgroupdriver=cgroupfs --cgroup-parent "$2"
"""
NAMESPACES = ["--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--mount-proc"]


def why_unavailable() -> str | None:
    if os.geteuid() != 0:
        return "a private dockerd needs root"
    if not all(shutil.which(name, path=SEARCH_PATH) for name in ("dockerd", "docker")):
        return "dockerd is not installed"
    return None


@contextmanager
def private_dockerd() -> Iterator[str]:
    """Yields the value for DOCKER_HOST."""
    # Not under pytest's folder: a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="ringside-dockerd-") as folder:
        cgroup, log, host = Path(folder).name, Path(folder, "log"), f"unix://{folder}/socket"
        with log.open("w") as output:
            holder = subprocess.Popen(
                ["unshare", *NAMESPACES, "--kill-child", "sh", "-ec", SCRIPT, "sh", folder, cgroup],
                env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin"},
                stdout=output,
                stderr=output,
            )

        def answers() -> bool:
            assert holder.poll() is None, log.read_text()
            ping = subprocess.run(["docker", "--host", host, "version"], capture_output=True)
            return ping.returncode == 0

        try:
            until(answers, "dockerd")
            yield host
        finally:
            _stop(holder)
            _remove_cgroups(cgroup)


def _stop(holder: subprocess.Popen) -> None:
    """The daemon is the first process of its namespace, and takes the rest with it."""
    with suppress(FileNotFoundError):
        for pid in Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text().split():
            os.kill(int(pid), signal.SIGTERM)
    try:
        holder.wait(20)
    finally:
        holder.kill()


def _remove_cgroups(name: str) -> None:
    for top in list(Path("/sys/fs/cgroup").glob(f"**/{name}")):
        for folder, _, _ in top.walk(top_down=False):
            with suppress(OSError):
                folder.rmdir()
