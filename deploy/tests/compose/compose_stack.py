"""compose.yml on one private engine, driven as its user would drive it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import httpx

from rig.backend import Backend
from rig.enclosure import Daemon
from rig.waiting import TIMEOUT_S, until
from ringside import checkout
from ringside.runner.engine.hardening import RUN_LABEL

COMPOSE_FILE = checkout.ROOT / "compose.yml"
IMAGE = "ringside-site"
BASE_PATH = "/class/ringside"
PORT = 8080
COMMAND_TIMEOUT_S = 3 * TIMEOUT_S


def call(*command, env, check=True, timeout=COMMAND_TIMEOUT_S) -> subprocess.CompletedProcess:
    """Runs with none of the developer's own settings, engines or plug-ins."""
    with tempfile.TemporaryDirectory() as home:
        result = subprocess.run(
            command,
            env={"PATH": os.environ["PATH"], "HOME": home, **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
    assert result.returncode == 0 or not check, result.stdout[-6000:] + result.stderr[-6000:]
    return result


def compose(*arguments, env, files=(), env_file=os.devnull, **options):
    files = [f"--file={path}" for path in (COMPOSE_FILE, *files)]
    return call("docker-compose", *files, f"--env-file={env_file}", *arguments, env=env, **options)


class Site(Backend):
    """The backend's client, for one that Compose has started."""

    def __init__(self) -> None:
        self.url = f"http://127.0.0.1:{PORT}{BASE_PATH}/"
        self.api = httpx.Client(base_url=f"{self.url}api/v1", timeout=TIMEOUT_S, trust_env=False)

    def has_examined_its_host(self) -> bool:
        with suppress(httpx.TransportError):
            return self.api.get("/health").json().get("error", {}).get("code") != "starting"
        return False


@dataclass(frozen=True)
class Stack:
    daemon: Daemon
    kind: str
    rootless: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    overrides: Mapping[str, dict] = field(default_factory=dict)

    def with_variables(self, **variables: object) -> Self:
        added = {name: str(value) for name, value in variables.items()}
        return replace(self, variables={**self.variables, **added})

    def with_override(self, service: str, **keys: object) -> Self:
        merged = {**self.overrides.get(service, {}), **keys}
        return replace(self, overrides={**self.overrides, service: merged})

    def compose(self, *arguments: str, **options) -> subprocess.CompletedProcess:
        env = {"DOCKER_HOST": self.daemon.address, **self.variables}
        with tempfile.NamedTemporaryFile("w", suffix=".json") as override:
            json.dump({"services": self.overrides}, override)
            override.flush()
            return compose(*arguments, env=env, files=[override.name], **options)

    def docker(self, *arguments: str | Path) -> str:
        """Podman answers Docker's client too."""
        return call("docker", *arguments, env={"DOCKER_HOST": self.daemon.address}).stdout

    def inspect(self, service: str) -> dict:
        container = self.compose("ps", "--all", "--quiet", service).stdout.strip()
        return json.loads(self.docker("inspect", container))[0]

    def labs(self, *, running: bool = False) -> list[str]:
        """The labs' containers, by id."""
        which = "--filter=status=running" if running else "--all"
        return self.docker("ps", "--quiet", which, f"--filter=label={RUN_LABEL}").split()

    def health(self, service: str) -> dict:
        container = self.inspect(service)
        if self.kind == "podman":
            # Its timers are systemd's, and there is none here.
            env = {"CONTAINER_HOST": self.daemon.address}
            call("podman-remote", "healthcheck", "run", container["Id"], env=env, check=False)
            container = self.inspect(service)
        return container["State"]["Health"]

    def start(self, site: Site, *services: str) -> None:
        self.compose("up", "--detach", "site", *services)
        until(site.has_examined_its_host, "the backend", COMMAND_TIMEOUT_S)

    @contextmanager
    def up(self, *services: str) -> Iterator[Site]:
        """Starts the site and these services, and removes them and their volumes afterwards."""
        site = Site()
        with self.daemon.network():
            try:
                self.start(site, *services)
                yield site
            finally:
                site.api.close()
                print(self.compose("logs").stdout)
                self.compose("down", "--volumes")
