"""Runs a recipe as a reader would, but apart from the host.

Each has network and mount namespaces of its own. So its ports are free, its load reaches no other
server, and tracefs and Podman's mounts go when it ends.
"""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bootstrap.places import ROOT
from bootstrap.steps import SetupError
from record.recipe_files import Recipe
from ringside.runner.engine.toolchain_podman import toolchain_podman

TIMEOUT_S = 90
MAX_OUTPUT_BYTES = 16_384

LOOPBACK = "ip link set lo up"
TRACEFS = "mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing"


def why_unavailable(recipe: Recipe) -> str | None:
    if os.geteuid() != 0:
        return "its namespaces need root"
    missing = [tool for tool in ("ip", "setpriv", *recipe.tools) if shutil.which(tool) is None]
    return f"{' and '.join(missing)} must be installed" if missing else None


@dataclass(frozen=True)
class Shell:
    env: dict[str, str]

    def run(self, recipe: Recipe, timeout_s: float = TIMEOUT_S) -> str:
        """Both streams, as a terminal shows them. A command that fails is an error."""
        prepare = [LOOPBACK, TRACEFS] if recipe.needs_root else [LOOPBACK]
        command = ["unshare", "--net", "--mount", "sh", "-ec", "; ".join([*prepare, 'exec "$@"'])]
        command += ["sh"] if recipe.as_root else ["sh", "setpriv", "--bounding-set=-all"]
        command += ["bash", "-e", "-o", "pipefail", "-c", recipe.commands]
        with tempfile.TemporaryFile("a+b") as terminal:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=terminal,
                stderr=terminal,
                cwd=ROOT,
                env=self.env,
                start_new_session=True,
            )
            try:
                status = process.wait(timeout_s)
                problem = f"exited with {status}" if status else None
            except subprocess.TimeoutExpired:
                problem = f"took more than {timeout_s} s"
            finally:
                _end_session(process.pid)
                process.wait()
            terminal.seek(0)
            printed = terminal.read(MAX_OUTPUT_BYTES + 1)
        if len(printed) > MAX_OUTPUT_BYTES:
            problem = f"printed more than {MAX_OUTPUT_BYTES} bytes"
        lines = printed.decode(errors="replace").splitlines()
        output = "\n".join(line.rstrip() for line in lines).strip("\n")
        if problem:
            raise SetupError(f"The recipe {recipe.name} {problem}:\n{output}")
        return output


def _end_session(leader: int) -> None:
    """By session and not by group, because `timeout` starts a group of its own."""
    for pid in (int(entry) for entry in os.listdir("/proc") if entry.isdigit()):
        with suppress(ProcessLookupError):
            if os.getsid(pid) == leader:
                os.kill(pid, signal.SIGKILL)


def _write_program(path: Path, *lines: str) -> None:
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    path.chmod(0o755)


def _write_podman(path: Path, scratch: Path) -> None:
    """The toolchain's Podman, with what a distribution would configure, and an empty store."""
    engine = toolchain_podman(Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"]), scratch)
    # Podman's own limits are above some hosts' hard limits, and a container then does not start.
    limits = scratch / "limits.conf"
    limits.write_text('[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]\n')
    variables = {**engine.environment, "CONTAINERS_CONF_OVERRIDE": str(limits)}
    variables["PODMAN_IGNORE_CGROUPSV1_WARNING"] = "1"
    _write_program(
        path,
        *(f"export {name}={shlex.quote(value)}" for name, value in variables.items()),
        f'[ "$1" = build ] && shift && set -- build {shlex.join(engine.build_flags)} "$@"',
        f'exec {shlex.quote(engine.program)} "$@"',
    )


@contextmanager
def shell() -> Iterator[Shell]:
    """Has `ringside-lab`, `ringside` and `podman` on its PATH."""
    with tempfile.TemporaryDirectory(prefix="ringside-recipes-") as folder:
        scratch = Path(folder)
        programs = scratch / "bin"
        programs.mkdir()
        _write_podman(programs / "podman", scratch)
        python = shlex.quote(sys.executable)
        _write_program(programs / "ringside", f'exec {python} -P -m ringside "$@"')
        release = Path(os.environ["RINGSIDE_BUILD_DIR"]) / "release"
        # The operator's own settings would send a run elsewhere.
        places = ("RINGSIDE_BUILD_DIR", "RINGSIDE_CACHE_DIR", "RINGSIDE_TOOLCHAIN_DIR")
        env = {k: v for k, v in os.environ.items() if k in places or not k.startswith("RINGSIDE_")}
        env.update(
            LC_ALL="C.UTF-8",
            PATH=os.pathsep.join([str(programs), str(release), os.environ["PATH"]]),
            RINGSIDE_DATA_DIR=str(scratch / "data"),
        )
        yield Shell(env)
