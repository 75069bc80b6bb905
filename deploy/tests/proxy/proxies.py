"""Real nginx and Caddy on the shipped files, with only names, ports and paths changed."""

import json
import re
import shutil
import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from rig.waiting import TIMEOUT_S, until
from ringside.checkout import ROOT

FILES = {"nginx": ROOT / "deploy/proxy/nginx.conf", "caddy": ROOT / "deploy/proxy/Caddyfile"}
SESSION = "session=signed-in"
LOGIN = "student1"
CLIENT = "127.0.0.9"


class StandIn(BaseHTTPRequestHandler):
    """Answers as a sign-in service on its path, and otherwise with the request that it got."""

    def do_GET(self) -> None:
        refused = self.path.startswith("/oauth2/auth") and self.headers["Cookie"] != SESSION
        headers = [(name.lower(), value) for name, value in self.headers.items()]
        body = json.dumps({"path": self.path, "headers": headers}).encode()
        self.send_response(401 if refused else 200)
        self.send_header("X-Auth-Request-User", LOGIN)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def stand_in() -> Iterator[int]:
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextmanager
def reserved_port() -> Iterator[int]:
    """Bound and not listening, so a server may take it and the kernel gives it to nobody else."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def program(name: str) -> str:
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return found or pytest.skip(f"{name} is not installed")


def replaced(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        assert old in text, f"the shipped file no longer has {old!r}"
        text = text.replace(old, new)
    return text


def shipped(name: str, *, sign_in: bool = False) -> str:
    text = FILES[name].read_text()
    return re.sub(r"(?m)^(\s*)#(.*# sign-in)$", r"\1\2", text) if sign_in else text


@contextmanager
def proxy(
    name: str, text: str, folder: Path, tls: Path, *, port: int, ringside: int, others: int
) -> Iterator[str]:
    """Yields its origin. `others` is the port of Grafana's and the sign-in service's stand-in."""
    places = {
        "/etc/ssl/ringside": str(tls),
        "127.0.0.1:8080": f"localhost-ip:{ringside}",
        "127.0.0.1:3000": f"localhost-ip:{others}",
        "127.0.0.1:4180": f"localhost-ip:{others}",
        # In two steps, as a free port may begin with the digits of a shipped one.
        "localhost-ip": "127.0.0.1",
    }
    text, file, log = replaced(text, places), folder / FILES[name].name, folder / "log"
    if name == "nginx":
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        changes = {
            "labs.example.org": "localhost",
            "user www-data;": "daemon off;",
            "/run/": f"{folder}/",
            "/var/log/nginx/error.log": "stderr",
            "/var/log/nginx/": f"{folder}/",
            "listen 80;": f"listen unix:{folder}/http;",
            "listen 443": f"listen 127.0.0.1:{port}",
            "http {": "http {" + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds),
        }
        command = [program(name), "-c", file]
    else:
        changes = {
            "\nlabs.example.org {": f"\nlocalhost:{port} {{\n\tbind 127.0.0.1",
            "#tls ": "tls ",
            "\tservers {": "\tadmin off\n\tauto_https off\n\tgrace_period 1s\n\tservers {",
        }
        command = [program(name), "run", "--config", file]
    file.write_text(replaced(text, changes))

    def listens() -> bool:
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("w") as output:
        process = subprocess.Popen(command, env={"HOME": folder}, stdout=output, stderr=output)
    try:
        until(listens, f"{name} to listen")
        yield f"https://localhost:{port}"
    finally:
        process.terminate()
        process.wait(TIMEOUT_S)
