"""Starts ringside-lab and reads what it prints. The lab's tests use this too."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
LONGEST_RUN_S = 170


def program(name: str = "ringside-lab", variant: str = "release") -> str:
    return str(Path(os.environ["RINGSIDE_BUILD_DIR"], variant, name))


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=LONGEST_RUN_S)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout[-2000:]}{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Run:
    lines: list[Json]

    def of_type(self, kind: str) -> list[Json]:
        return [line for line in self.lines if line["type"] == kind]

    @property
    def summary(self) -> Json:
        (summary,) = self.of_type("summary")
        return summary

    @property
    def rows(self) -> dict[str, Json]:
        return {row["name"]: row for row in self.summary["rows"]}

    @property
    def warnings(self) -> dict[str, str]:
        return {line["code"]: line["message"] for line in self.of_type("warning")}

    @property
    def environment(self) -> Json:
        return {k: v for line in self.of_type("environment") for k, v in line["values"].items()}

    def comparison(self, row: str, baseline: str, metric: str) -> Json:
        wanted = {"row": row, "baseline": baseline, "metric": metric}.items()
        found: Json = next(c for c in self.summary["comparisons"] if wanted <= c.items())
        return found


def run(*args: str, under: Sequence[str] = (), variant: str = "release", **params: object) -> Run:
    """Runs `ringside-lab run` or `compare`, optionally under another command."""
    settings = [f"--set={name}={value}" for name, value in params.items()]
    text = output_of(*under, program(variant=variant), *args, *settings)
    return Run([json.loads(line) for line in text.splitlines()])


def load_command(port: int, variant: str = "release", **options: object) -> list[str]:
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return [program(variant=variant), "load", "--json", f"--port={port}", *flags]


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[str]
    ports: dict[str, int]

    @property
    def port(self) -> int:
        (port,) = self.ports.values()
        return port

    def status_kib(self, field: str) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0])


@contextmanager
def serving(
    *args: str, under: Sequence[str] = (), variant: str = "release", listeners: int = 1
) -> Iterator[Server]:
    """Runs `ringside-lab serve`. On leaving, it must stop on SIGTERM with exit code 0."""
    command = [*under, program(variant=variant), "serve", *args]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            announced = [process.stdout.readline().split() for _ in range(listeners)]
            if not all(announced):
                raise RuntimeError(f"{' '.join(command)} did not start")
            yield Server(process, {line[0]: int(line[-1].split(":")[-1]) for line in announced})
            process.terminate()
            if process.wait(timeout=20) != 0:
                raise RuntimeError(f"{' '.join(command)} exited with {process.returncode}")
        finally:
            process.kill()
