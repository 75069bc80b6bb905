"""The real Prometheus and the real Collector, on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from rig.waiting import TIMEOUT_S, until
from ringside import checkout

HERE = Path(__file__).parent
CONTAINER = checkout.ROOT / "deploy/grafana/container"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def program(name):
    return shutil.which(name) or pytest.fail(f"No {name} on PATH: use `npm test -- telemetry`.")


@contextmanager
def running(command, environment, log, ready_line):
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=os.environ | environment, stdout=output, stderr=output) as it,
    ):

        def ready():
            assert it.poll() is None, log.read_text()
            return ready_line in log.read_text()

        try:
            until(ready, ready_line)
            yield
            it.terminate()
            assert it.wait(TIMEOUT_S) == 0, log.read_text()
        finally:
            it.kill()


class Prometheus:
    def __init__(self, client):
        self.url = str(client.base_url)
        self._client = client

    def api(self, path, **params):
        answer = self._client.get(f"/api/v1/{path}", params=params).json()
        assert answer["status"] == "success", answer
        return answer["data"]

    def ask(self, query, view):
        """As Grafana would: a graph in whole steps, and a table at the range's end."""
        if query.target["instant"]:
            found = self.api("query", query=query.text, time=view.to_ms / 1000)["result"]
            return [(each["metric"], {each["value"][0]: float(each["value"][1])}) for each in found]
        times = {"start": view.from_ms // 1000, "end": view.to_ms // 1000}
        step = query.target.get("interval", "60s")
        found = self.api("query_range", query=query.text, step=step, **times)["result"]
        return [(each["metric"], {t: float(v) for t, v in each["values"]}) for each in found]


@contextmanager
def prometheus(folder):
    """With the image's flags, and those that our start script adds to them."""
    address = free_address()
    command = [
        *("bash", CONTAINER / "start.sh", "bash", "-c", 'exec "$@" $PROMETHEUS_EXTRA_ARGS', "-"),
        program("prometheus"),
        "--web.enable-otlp-receiver",
        "--enable-feature=exemplar-storage",
        f"--config.file={HERE / 'prometheus.yaml'}",
        f"--storage.tsdb.path={folder / 'tsdb'}",
        f"--web.listen-address={address}",
    ]
    environment = {"ADMIN_PASSWORD_FILE": str(folder / "password")}
    with (
        running(command, environment, folder / "prometheus.log", "Server is ready"),
        httpx.Client(base_url=f"http://{address}", timeout=TIMEOUT_S, trust_env=False) as client,
    ):
        yield Prometheus(client)


@contextmanager
def collector(folder, prometheus_url):
    """Yields its endpoint. It delivers all that it holds before it exits."""
    address = free_address()
    command = [program("collector"), f"--config={HERE / 'collector.yaml'}"]
    environment = {
        "OTLP_ADDRESS": address,
        "PROMETHEUS_URL": prometheus_url,
        "RECEIVED_FILE": str(folder / "received.jsonl"),
    }
    with running(command, environment, folder / "collector.log", "Everything is ready"):
        yield f"http://{address}"
