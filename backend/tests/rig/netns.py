"""Network namespaces that stand in for a host, and what can be seen of them from outside."""

import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

OURS = Path("/proc/thread-self")


def ip(*arguments: str) -> str:
    return subprocess.run(["ip", *arguments], check=True, capture_output=True, text=True).stdout


@contextmanager
def new_network() -> Iterator[None]:
    """Moves this thread, and all that it starts, to a namespace with loopback alone."""
    with open(OURS / "ns/net") as before:
        os.unshare(os.CLONE_NEWNET)
        try:
            ip("link", "set", "lo", "up")
            yield
        finally:
            os.setns(before)


@contextmanager
def entering(process: Path) -> Iterator[None]:
    """Moves this thread to that process's namespace."""
    with open(OURS / "ns/net") as before, open(process / "ns/net") as theirs:
        os.setns(theirs)
        try:
            yield
        finally:
            os.setns(before)


@contextmanager
def neighbour() -> Iterator[tuple[str, int]]:
    """A listener in another new namespace, at the far end of this one's default route."""
    with open(OURS / "ns/net") as here, new_network():
        near_end = f"/proc/{os.getpid()}/fd/{here.fileno()}"
        ip("link", "add", "far", "type", "veth", "peer", "name", "near", "netns", near_end)
        ip("address", "add", "192.0.2.2/24", "dev", "far")
        ip("link", "set", "far", "up")
        listener = socket.create_server(("192.0.2.2", 0))
    with listener:
        ip("address", "add", "192.0.2.1/24", "dev", "near")
        ip("link", "set", "near", "up")
        ip("route", "add", "default", "via", "192.0.2.2")
        yield listener.getsockname()


def connects(address: tuple[str, int]) -> bool:
    with suppress(OSError), socket.create_connection(address, timeout=2):
        return True
    return False


def sent_bytes(process: Path) -> dict[str, int]:
    """By interface, in that process's namespace."""
    lines = (line.split(":") for line in (process / "net/dev").read_text().splitlines()[2:])
    return {name.strip(): int(columns.split()[8]) for name, columns in lines}


def settings() -> dict[Path, str]:
    """This namespace's interfaces and network sysctls."""
    found = {OURS: " ".join(sent_bytes(OURS))}
    for path in Path("/proc/sys/net").rglob("*"):
        # Those that no one can write are counters.
        with suppress(OSError):
            if path.stat().st_mode & 0o200:
                found[path] = path.read_text()
    return found


def processes() -> dict[Path, list[str]]:
    """Each live process's folder, and its arguments."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if line := (folder / "cmdline").read_text(errors="replace"):
                found[folder] = line.split("\0")[:-1]
    return found


def is_here(process: Path) -> bool:
    with suppress(OSError):
        return (process / "ns/net").readlink() == (OURS / "ns/net").readlink()
    return False
