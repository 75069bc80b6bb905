"""Clearing up after the toolchain's Podman."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path


def release_cache(cache_dir: Path) -> None:
    """Ends the process that holds a rootless namespace open, and unmounts root's storage."""
    for pid_file in cache_dir.glob("podman/*/run/libpod/tmp/pause.pid"):
        with suppress(ProcessLookupError):
            os.kill(int(pid_file.read_text()), signal.SIGKILL)
    if os.geteuid() == 0:
        subprocess.run(
            ["umount", cache_dir / "podman/overlay/storage/overlay"], capture_output=True
        )
