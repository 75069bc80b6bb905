"""ab, wrk and nginx, on loopback. The lab's tests use the two clients too."""

from __future__ import annotations

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import lab

TIMEOUT_S = 30

# nginx at its best for this load: no log, and no connection closed for its age.
NGINX_CONF = r"""
daemon off;
pid nginx.pid;
worker_processes 1;
worker_rlimit_nofile 4096;
events { worker_connections 4096; multi_accept on; }
http {
  access_log off;
  server_tokens off;
  keepalive_requests 1000000000;
  default_type text/plain;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server { listen 127.0.0.1:PORT backlog=4096; return 200 "Hello, world!\n"; }
}
"""


@dataclass(frozen=True)
class Load:
    requests: int
    req_per_s: float
    failed: int
    non_2xx: int
    kept_alive: int | None = None  # Only ab counts these.


def find(program: str) -> str | None:
    return shutil.which(program) or shutil.which(program, path="/usr/sbin")


def _figure(report: str, pattern: str) -> str:
    if found := re.search(pattern, report):
        return found[1]
    raise RuntimeError(f"Found no /{pattern}/ in:\n{report}")


def _total(report: str, label: str) -> int:
    """Of the numbers on a line that a client prints only if one of them is not 0."""
    line = "".join(re.findall(rf"{label}:(.*)", report))
    return sum(map(int, re.findall(r"\d+", line)))


def ab(port: int, conns: int, requests: int, under: Sequence[str] = ()) -> Load:
    options = ["-q", "-k", "-c", str(conns), "-n", str(requests)]
    report = lab.output_of(*under, "ab", *options, f"http://127.0.0.1:{port}/")
    return Load(
        requests=int(_figure(report, r"Complete requests: +(\d+)")),
        req_per_s=float(_figure(report, r"Requests per second: +([\d.]+)")),
        failed=int(_figure(report, r"Failed requests: +(\d+)")) + _total(report, "Write errors"),
        non_2xx=_total(report, "Non-2xx responses"),
        kept_alive=int(_figure(report, r"Keep-Alive requests: +(\d+)")),
    )


def wrk(port: int, conns: int, duration_s: int, under: Sequence[str] = ()) -> Load:
    options = ["-t1", f"-c{conns}", f"-d{duration_s}s", f"--timeout={TIMEOUT_S}s"]
    report = lab.output_of(*under, "wrk", *options, f"http://127.0.0.1:{port}/")
    return Load(
        requests=int(_figure(report, r"(\d+) requests in")),
        req_per_s=float(_figure(report, r"Requests/sec: +([\d.]+)")),
        failed=_total(report, "Socket errors"),
        non_2xx=_total(report, "Non-2xx or 3xx responses"),
    )


def _only_child(parent: subprocess.Popen[bytes]) -> int:
    children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
    deadline = time.monotonic() + TIMEOUT_S
    while parent.poll() is None and time.monotonic() < deadline:
        if child := children.read_text():
            return int(child)
        time.sleep(0.01)
    raise RuntimeError("nginx started no worker")


@contextmanager
def nginx(under: Sequence[str] = ()) -> Iterator[tuple[int, int]]:
    """One worker that returns the responder's greeting. Yields its port and its process id."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as holder:
        # Bound and not listening, so nginx may take the port and the kernel gives it to no other.
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        Path(folder, "nginx.conf").write_text(NGINX_CONF.replace("PORT", str(port)))
        options = ["-p", folder + os.sep, "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen([*under, find("nginx") or "nginx", *options]) as master:
            try:
                yield port, _only_child(master)  # It listens before it forks.
            finally:
                master.terminate()
