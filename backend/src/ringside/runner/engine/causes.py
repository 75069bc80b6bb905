"""Why an engine cannot run containers here, read from its own error, and what to do about it."""

import re
from collections.abc import Sequence

from ringside.errors import HostProblem
from ringside.runner.base import EngineFailure
from ringside.runner.engine import rootless
from ringside.runner.engine.client import Engine

# Docker's words for each, and the fix.
DOCKER_FIXES = {
    r"permission denied while trying to connect": (
        "run `sudo usermod -aG docker $USER` and log in again, which is as good as root"
    ),
    r"cannot connect to the docker daemon|failed to connect to the docker api": (
        "start its daemon with `sudo systemctl start docker`"
    ),
    r"client version \S+ is too (old|new)": "install a client and a daemon of the same release",
}


class NoEngine(HostProblem):
    """Every engine failed. The message has a sentence for each."""

    def __init__(self, failures: Sequence[EngineFailure]) -> None:
        super().__init__(" ".join(map(str, failures)))
        self.failures = failures


def fix_for(engine: Engine, complaint: str, *, host_has_podman: bool) -> str:
    """Names a fix only if the complaint bears it out."""
    if "no space left on device" in complaint.lower():
        return "free some space on the disk that holds its images"
    if engine.socket:
        return "repair that, or set RINGSIDE_ENGINE_SOCKET to another engine's socket"
    if engine.kind == "docker":
        known = (fix for words, fix in DOCKER_FIXES.items() if re.search(words, complaint, re.I))
        return next(known, "repair that")
    if fix := rootless.namespace_fix(complaint, own=engine.own, host_has_podman=host_has_podman):
        return fix
    if engine.own and not host_has_podman:
        return "repair that, or install Podman or Docker from your distribution"
    return "repair that"
