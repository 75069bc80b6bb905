"""The seccomp profile of each container, as a file that its engine can open."""

import hashlib
import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ringside.runner.base import RunnerFault
from ringside.runner.engine.client import Engine
from ringside.runner.engine.own_container import path_on_host


class Profiles:
    """Gives the path of each container's seccomp profile.

    Docker's client sends a profile's content. Podman's sends its name, which a service opens on the
    host, so copies go in the data folder: that is the one place which both can see.
    """

    def __init__(self, engine: Engine, shared: Path, copies: Path) -> None:
        self._engine = engine
        self._shared = shared
        self._copies = copies
        self._opened_by_service = engine.kind == "podman" and engine.socket is not None
        self._copies_on_host: Path | None = None

    async def allowing(self, extra_syscalls: Sequence[str]) -> Path:
        """The shared profile with these calls added, by the name that the engine knows."""
        if not (extra_syscalls or self._opened_by_service):
            return self._shared
        try:
            name = self._keep(widened(self._shared.read_bytes(), extra_syscalls))
        except OSError as error:
            raise RunnerFault(f"{error.filename or self._copies}: {error.strerror}") from None
        if not self._opened_by_service:
            return self._copies / name
        if self._copies_on_host is None:
            self._copies_on_host = await path_on_host(self._engine, self._copies)
        return self._copies_on_host / name

    def _keep(self, content: bytes) -> str:
        # Named by its content, so that the engine can open this profile or none, and never another.
        copy = self._copies / f"{hashlib.sha256(content).hexdigest()}.json"
        if not (copy.exists() and copy.read_bytes() == content):
            self._copies.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._copies, delete=False) as file:
                file.write(content)
            os.replace(file.name, copy)
        return copy.name


def widened(profile: bytes, extra_syscalls: Sequence[str]) -> bytes:
    if not extra_syscalls:
        return profile
    rule = {"names": sorted(extra_syscalls), "action": "SCMP_ACT_ALLOW"}
    parsed = json.loads(profile)
    return json.dumps({**parsed, "syscalls": [*parsed["syscalls"], rule]}).encode()
