"""A newcomer's first minutes: a clone of the last commit, empty caches, and `npm start`."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from bench.finding import Finding
from bootstrap.places import ROOT
from record.as_user import end_pause_process

READABLE_S = 75
FIRST_TABLE_S = 180
SECOND_START_S = 2.7
TIMEOUT_S = 1200
# The widget asks as often. The second start is short, and so is timed more finely.
POLL_S = 1.0
FINE_POLL_S = 0.05


def measure() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="ringside-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        began_s = time.monotonic()
        subprocess.run(["git", "clone", "--quiet", ROOT, folder / "ringside"], check=True)
        try:
            with _npm_start(folder) as site:
                _until(lambda: site.get("/08-io-latency/").is_success, POLL_S)
                readable_s = time.monotonic() - began_s
                _until(lambda: site.get("/api/v1/health").is_success, POLL_S)
                _run_lab(site)
                table_s = time.monotonic() - began_s
            began_s = time.monotonic()
            with _npm_start(folder) as site:
                _until(lambda: site.get("/api/v1/health").is_success, FINE_POLL_S)
                again_s = time.monotonic() - began_s
        finally:
            end_pause_process(folder / "cache")
            storage = folder / "cache/podman/overlay/storage/overlay"
            subprocess.run(["umount", storage], capture_output=True, check=False)
    for what, most_s, took_s in [
        ("From `git clone` to the chapter", READABLE_S, readable_s),
        ("From `git clone` to the table of `three-servers`", FIRST_TABLE_S, table_s),
        ("A second `npm start`, until `/health` answers 200", SECOND_START_S, again_s),
    ]:
        yield Finding(what, f"{most_s} s or less", f"{took_s:.1f} s", took_s <= most_s)


@contextmanager
def _npm_start(folder: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # The user's own Node and Python, and not the toolchain's.
    tools = os.environ["RINGSIDE_CACHE_DIR"]
    env = {k: v for k, v in os.environ.items() if not k.startswith(("RINGSIDE_", "PYTHON"))}
    env["PATH"] = os.pathsep.join(p for p in os.get_exec_path() if not p.startswith(tools))
    env["npm_config_cache"] = str(folder / "npm")
    env["RINGSIDE_PORT"] = str(port)
    env.update({f"RINGSIDE_{kind.upper()}_DIR": str(folder / kind) for kind in ("cache", "data")})
    with (
        subprocess.Popen(
            ["npm", "start", "-s"], cwd=folder / "ringside", env=env, stdout=2, process_group=0
        ) as npm,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as site,
    ):
        try:
            yield site
        finally:
            os.killpg(npm.pid, signal.SIGINT)
            _until(lambda: not _has_members(npm), FINE_POLL_S)


def _has_members(group: subprocess.Popen[bytes]) -> bool:
    """npm exits before the backend has, and the next start needs the backend's lock."""
    group.poll()
    try:
        os.killpg(group.pid, 0)
    except ProcessLookupError:
        return False
    return True


def _run_lab(site: httpx.Client) -> None:
    run = site.post("/api/v1/runs", json={"lab": "three-servers"}).raise_for_status().json()
    site.get(f"/api/v1/runs/{run['id']}/events")
    if error := site.get(f"/api/v1/runs/{run['id']}").json()["error"]:
        raise RuntimeError(error["message"])


def _until(condition: Callable[[], bool], poll_s: float) -> None:
    give_up_at_s = time.monotonic() + TIMEOUT_S
    while time.monotonic() < give_up_at_s:
        try:
            if condition():
                return
        except httpx.ConnectError:
            pass
        time.sleep(poll_s)
    raise RuntimeError(f"`npm start` had not got there after {TIMEOUT_S} s. Its output is above.")
