"""Ringside as it runs in a guest: its API, and the cgroups of its live containers."""

import shlex
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from bootstrap import tools
from guests import product
from guests.machine import TIMEOUT_S
from rig.backend import Backend
from rig.waiting import until
from ringside import checkout
from ringside.catalogue.loading import load_catalogue

CATALOGUE = load_catalogue(checkout.ROOT / "labs")
PORT = 8080
# Under emulation, each request takes CPU from what it waits for.
POLL_S = 3
EXPORTS = "".join(f"export {k}={shlex.quote(v)}\n" for k, v in product.settings().items())
# Light, and long enough to look at: it is cancelled afterwards.
HOLDING = {"mode": "open", "rate_per_s": 1000, "duration_s": 30}
LIVE_LIMITS = """
for pid in $(pgrep --exact ringside-lab); do
  grep -q {run_id} /proc/$pid/cmdline || continue
  cd /sys/fs/cgroup$(cut -d: -f3 /proc/$pid/cgroup)
  grep --no-messages . memory.max memory.swap.max pids.max cpuset.cpus || true
done
"""


def tool_folders(*, checks=False):
    """The toolchain, and the Python packages of `npm start`. With `checks`, the tests' too."""
    on_path = [path for each in {False, checks} for path in tools.install(checks=each).folders]
    return sorted({path.parent for path in on_path if path.name == "bin"})


class Served(Backend):
    """A client of a backend that something else has started in the guest."""

    def __init__(self, guest, base_path=""):
        self.guest = guest
        self.url = f"http://127.0.0.1:{PORT}{base_path}/"
        transport = httpx.HTTPTransport(uds=str(guest.forward(PORT)))
        self.api = httpx.Client(
            base_url=f"{self.url}api/v1", transport=transport, timeout=TIMEOUT_S
        )

    def is_up(self):
        try:
            return self.api.get("/startup").json()["startup"] is None
        except httpx.TransportError:
            return False

    def wait_until_healthy(self):
        until(self.is_up, "the backend's start", TIMEOUT_S, POLL_S)
        health = self.api.get("/health")
        assert health.is_success, health.text

    def rows_of(self, lab, **params):
        """Runs a lab, and returns the run and its rows by name."""
        run = self.finish(lab, **params)
        assert run["status"] == "succeeded", run["error"]
        return run, {row["name"]: row for row in run["rows"]}

    @contextmanager
    def holding(self, count=1):
        """Yields the limits of so many runs of three-servers, all live at once."""
        runs = [self.submit("three-servers", conns=n + 1, **HOLDING) for n in range(count)]
        try:
            for run in runs:
                self.wait_for(run, "sample")
            found = [self.guest.sh(LIVE_LIMITS.format(run_id=run["id"])) for run in runs]
            assert [self.get(run)["status"] for run in runs] == ["running"] * count
            yield [dict(line.split(":") for line in text.splitlines()) for text in found]
        finally:
            for run in runs:
                self.cancel(run)
                self.wait_for(run, "end")


def limits_for(cpus=None):
    """What `holding` should find, by the manifest."""
    limits = CATALOGUE.find("three-servers").limits
    files = {"memory.max": limits.memory_mib << 20, "memory.swap.max": 0, "pids.max": limits.pids}
    return {name: str(value) for name, value in files.items()} | (
        {"cpuset.cpus": cpus} if cpus else {}
    )


def assert_echoes(rows, names):
    assert list(rows) == names
    for row in rows.values():
        assert "unavailable" not in row
        assert (row["errors"], row["requests"] > 0) == (0, True), row


def warned(run):
    return {warning["code"]: warning["message"] for warning in run["warnings"]}


@contextmanager
def npm_start(guest, prefix=""):
    """Types `npm start` in the guest's login, after the `prefix`, and presses Ctrl-C afterwards."""
    script = f"{EXPORTS}cd ringside; echo $$ >~/npm.pid; exec {prefix} npm start"
    with (
        tempfile.NamedTemporaryFile("a") as log,
        subprocess.Popen(
            guest.command(script), stdin=subprocess.DEVNULL, stdout=log, stderr=log
        ) as ssh,
    ):
        served = Served(guest)
        try:
            until(lambda: ssh.poll() is not None or served.is_up(), "the start", TIMEOUT_S, POLL_S)
            assert ssh.poll() is None
            served.wait_until_healthy()
            yield served
            guest.sh("kill -INT -- -$(cat npm.pid)")
            ssh.wait(TIMEOUT_S)
        finally:
            served.api.close()
            ssh.kill()
            print(output := Path(log.name).read_text())
        assert "Traceback" not in output
