"""Runs a command as a new, ordinary account that exists only in a private mount namespace.

The account has no session, and nothing on the host changes. Only root can do this.
"""

from __future__ import annotations

import argparse
import os
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

NAME = "ringside-guest"
UID = 61234
FIRST_SUBORDINATE_ID = 7_000_000


def launcher(needed: Iterable[str | Path], *options: str) -> tuple[str, ...]:
    """What to put before a command that reads the `needed` folders."""
    revealed = [f"--reveal={Path(path).resolve()}" for path in needed]
    return (sys.executable, "-P", __file__, *revealed, *options, "--")


def without_session(environment: dict[str, str]) -> dict[str, str]:
    return {k: v for k, v in environment.items() if not k.startswith(("XDG_", "DBUS_", "TMPDIR"))}


def end_pause_process(cache_dir: Path) -> None:
    """Rootless Podman leaves one, to hold its namespace open."""
    for pid_file in cache_dir.glob("podman/*/run/libpod/tmp/pause.pid"):
        with suppress(ProcessLookupError):
            os.kill(int(pid_file.read_text()), signal.SIGKILL)


def mount(*arguments: str | Path, pass_fds: Sequence[int] = ()) -> None:
    subprocess.run(["mount", "--no-canonicalize", *arguments], check=True, pass_fds=pass_fds)


def reveal(folders: list[Path]) -> None:
    """Keeps each folder at its path, behind an open stand-in for any parent that is private."""
    handles = {folder: os.open(folder, os.O_PATH) for folder in folders}
    for folder, handle in sorted(handles.items()):
        for parent in reversed(folder.parents):
            if parent.exists() and not parent.stat().st_mode & 0o001:
                mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", parent)
        if not folder.exists():
            folder.mkdir(parents=True)
            mount("--bind", f"/proc/self/fd/{handle}", folder, pass_fds=[handle])


def replace_file(path: str, text: str) -> None:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        os.chmod(file.name, 0o644)
        mount("--bind", file.name, path)


def provide_tun() -> None:
    """The device as udev makes it, open to all. A host without udev may keep its own for root."""
    mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", "/dev/net")
    os.mknod("/dev/net/tun", stat.S_IFCHR, os.makedev(10, 200))
    os.chmod("/dev/net/tun", 0o666)


def forbid_user_namespaces() -> None:
    """Enters a user namespace that may have no children. The limit is that namespace's own."""
    entered, has_entered = os.pipe()
    if os.fork() == 0:
        os.read(entered, 1)
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{os.getppid()}/{name}").write_text(f"0 0 {2 * FIRST_SUBORDINATE_ID}")
        os._exit(0)
    os.unshare(os.CLONE_NEWUSER)
    os.write(has_entered, b"x")
    os.wait()
    Path("/proc/sys/user/max_user_namespaces").write_text("0")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--reveal", type=Path, action="append")
    parser.add_argument("--subordinate-ids", type=int, default=65536)
    parser.add_argument("--no-user-namespaces", action="store_true")
    parser.add_argument("--tun", action="store_true")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()

    environment = dict(os.environ)
    os.environ["PATH"] = "/usr/bin:/bin"
    os.umask(0o022)
    os.unshare(os.CLONE_NEWNS)
    mount("--make-rprivate", "/")
    account = f"{NAME}:x:{UID}:{UID}::{environment['HOME']}:/bin/sh\n"
    replace_file("/etc/passwd", Path("/etc/passwd").read_text() + account)
    for path in ("/etc/subuid", "/etc/subgid"):
        replace_file(path, f"{NAME}:{FIRST_SUBORDINATE_ID}:{arguments.subordinate_ids}\n")
    reveal(arguments.reveal)
    if arguments.tun:
        provide_tun()
    if arguments.no_user_namespaces:
        forbid_user_namespaces()
    os.setgroups([])
    os.setgid(UID)
    os.setuid(UID)
    os.execve(arguments.command[0], arguments.command, environment)


if __name__ == "__main__":
    main()
