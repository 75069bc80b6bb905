"""Namespaces for an engine's daemon, so that it changes nothing on the host."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from rig.waiting import TIMEOUT_S, until

# dockerd raises host-wide sysctls if it can, so only the namespace's `net` subtree stays writable.
GUARD_SYSCTLS = """
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
"""
SCRIPT = """
for folder in /run /etc/docker /opt; do
    if [ -d $folder ]; then mount -t tmpfs -o mode=755 tmpfs $folder; fi
done
mount --make-rshared /
ip link set lo up
trap 'kill $!; wait $!' TERM
"$@" &
wait $!
"""
NAMESPACES = ["--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--mount-proc"]
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin"
# Where slirp4netns answers for the host's name server.
NAME_SERVER = "10.0.2.3"


@dataclass(frozen=True)
class Daemon:
    socket: Path
    holder_pid: int

    @property
    def address(self) -> str:
        """The value for DOCKER_HOST."""
        return f"unix://{self.socket}"

    @contextmanager
    def network(self) -> Iterator[None]:
        """Moves this thread to the daemon's network, where its published ports are."""
        with (
            open("/proc/thread-self/ns/net") as ours,
            open(f"/proc/{self.holder_pid}/ns/net") as theirs,
        ):
            os.setns(theirs)
            try:
                yield
            finally:
                os.setns(ours)

    @contextmanager
    def way_out(self, slirp4netns: Path) -> Iterator[None]:
        """Lets the daemon's containers download packages, with no change to the host's network."""
        ready, is_ready = os.pipe()
        options = ["--configure", "--mtu=65520", "--disable-host-loopback"]
        command = [slirp4netns, *options, f"--ready-fd={is_ready}", str(self.holder_pid), "tap0"]
        with subprocess.Popen(command, pass_fds=[is_ready], stdout=subprocess.DEVNULL) as process:
            os.close(is_ready)
            try:
                assert os.read(ready, 1), "slirp4netns did not start"
                yield
            finally:
                os.close(ready)
                process.terminate()


@contextmanager
def enclosed(
    command: Sequence[str | Path],
    socket: Path,
    environment: Mapping[str, str],
    *,
    rootless: bool = False,
) -> Iterator[Daemon]:
    """Runs a daemon that will listen on the socket. Its log is kept beside that."""
    # An ordinary user cannot write sysctls, and may not mount /proc while a part is covered.
    script = SCRIPT if rootless else GUARD_SYSCTLS + SCRIPT
    log = socket.with_name("log")
    with log.open("w") as output:
        holder = subprocess.Popen(
            ["unshare", *NAMESPACES, "--kill-child", "bash", "-ec", script, "bash", *command],
            env={"PATH": SYSTEM_PATH, **environment},
            cwd="/",
            stdout=output,
            stderr=output,
        )

    def answers() -> bool:
        assert holder.poll() is None, log.read_text()
        transport = httpx.HTTPTransport(uds=str(socket), verify=False)
        with suppress(httpx.TransportError), httpx.Client(transport=transport) as client:
            return client.get("http://engine/_ping").is_success
        return False

    try:
        until(answers, "the engine's daemon")
        yield Daemon(socket, holder.pid)
    finally:
        _stop(holder)


def _stop(holder: subprocess.Popen) -> None:
    """The first process of the namespace waits for the daemon, and takes the rest with it."""
    with suppress(FileNotFoundError):
        for pid in Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text().split():
            os.kill(int(pid), signal.SIGTERM)
    try:
        holder.wait(TIMEOUT_S)
    finally:
        holder.kill()
