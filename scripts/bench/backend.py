"""A throwaway installation with one slot, and `ringside start` in it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from httpx_sse import ServerSentEvent, connect_sse

from bench.lab import Json
from ringside.config.settings import PREFIX, Settings
from ringside.installation import Installation
from ringside.runner.slots import host_slots

LAB = "three-servers"
RINGSIDE = (sys.executable, "-P", "-m", "ringside")
TIMEOUT_S = 120
POLL_S = 0.01
# The operator's other settings would change what is measured.
INHERITED = ("BUILD_DIR", "CACHE_DIR", "TOOLCHAIN_DIR", "RUNNER", "ENGINE_SOCKET")


def until(condition: Callable[[], object], what: str) -> None:
    give_up_at_s = time.monotonic() + TIMEOUT_S
    while not condition():
        if time.monotonic() > give_up_at_s:
            raise RuntimeError(f"Waited {TIMEOUT_S} s for {what}.")
        time.sleep(POLL_S)


@dataclass(frozen=True)
class Place:
    installation: Installation
    variables: dict[str, str]

    @property
    def environment(self) -> dict[str, str]:
        others = {k: v for k, v in os.environ.items() if not k.startswith(PREFIX)}
        return others | {PREFIX + name: value for name, value in self.variables.items()}

    @property
    def settings(self) -> Settings:
        given: dict[str, Any] = {name.lower(): value for name, value in self.variables.items()}
        return Settings(**given)


@contextmanager
def new_place(name: str, **settings: str) -> Iterator[Place]:
    """Each data folder has an image tag of its own, so the path is the same every time."""
    kept = {key: os.environ[PREFIX + key] for key in INHERITED if PREFIX + key in os.environ}
    folder = Path(kept["CACHE_DIR"], "bench", name).resolve()
    chosen = {key.upper(): value for key, value in settings.items()}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)
    try:
        yield Place(Installation(folder), kept | chosen | {"DATA_DIR": str(folder), "PORT": "0"})
    finally:
        shutil.rmtree(folder)


def on_one_slot(*command: str) -> list[str]:
    return ["taskset", "--cpu-list", host_slots()[0].cpu_list, *command]


@dataclass(frozen=True)
class Backend:
    process: subprocess.Popen[bytes]
    api_url: str
    # The instructor's client.
    api: httpx.Client

    def get(self, path: str) -> Json:
        found: Json = self.api.get(path).raise_for_status().json()
        return found

    def post(self, path: str, **body: object) -> Json:
        found: Json = self.api.post(path, json=body).raise_for_status().json()
        return found

    def submit(self, **params: object) -> str:
        return str(self.post("/runs", lab=LAB, params=params, fresh=True)["id"])

    def events(self, run_id: str) -> Iterator[ServerSentEvent]:
        with connect_sse(self.api, "GET", f"/runs/{run_id}/events") as source:
            yield from (event for event in source.iter_sse() if event.data)

    def peak_memory_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def started(place: Place) -> Iterator[Backend]:
    with tempfile.NamedTemporaryFile("a") as log:
        command = on_one_slot(*RINGSIDE, "start")
        process = subprocess.Popen(command, env=place.environment, stdout=log, stderr=log)
        try:
            api_url = _await_url(process, Path(log.name)) + "api/v1"
            headers = {"Authorization": f"Bearer {place.installation.instructor_secret()}"}
            with httpx.Client(
                base_url=api_url, headers=headers, timeout=TIMEOUT_S, trust_env=False
            ) as api:
                if not (health := api.get("/health")).is_success:
                    raise RuntimeError(health.json()["error"]["message"])
                yield Backend(process, api_url, api)
        finally:
            process.terminate()
            process.wait(TIMEOUT_S)
        if "Traceback" in (output := Path(log.name).read_text()):
            raise RuntimeError(f"The backend logged a fault:\n{output}")


def _await_url(process: subprocess.Popen[bytes], log: Path) -> str:
    greeting = re.compile(r"Ringside is at (\S+)\n")
    until(lambda: greeting.search(log.read_text()) or process.poll() is not None, "the backend")
    if found := greeting.search(log.read_text()):
        return found[1]
    raise RuntimeError(f"The backend did not start:\n{log.read_text()}")
