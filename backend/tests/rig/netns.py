"""Network namespaces that stand in for a host, and what can be seen of them from outside."""

import os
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
