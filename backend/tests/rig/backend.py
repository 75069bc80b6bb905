"""`ringside start` as a real process, and a client for it."""

import re
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import httpx
from httpx_sse import ServerSentEvent, connect_sse

from rig.instance import Instance
from rig.waiting import TIMEOUT_S, until


def api_client(url: str) -> httpx.Client:
    # Plain HTTP needs no certificates, and loading them takes longer than most tests.
    return httpx.Client(base_url=url, timeout=TIMEOUT_S, trust_env=False, verify=False)


class Backend:
    def __init__(self, instance: Instance) -> None:
        self.instance = instance

    def __enter__(self) -> Self:
        self._log = tempfile.NamedTemporaryFile("a")
        self.process = self.instance.spawn("start", stdout=self._log, stderr=self._log)
        try:
            self.url = until(self._printed_url, "the backend's URL")
        except BaseException:
            self.process.kill()
            raise
        self.api = api_client(f"{self.url}api/v1")
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.stop()
            assert "Traceback" not in self.output, self.output
        finally:
            self.process.kill()
            self.api.close()
            self._log.close()

    @property
    def output(self) -> str:
        return Path(self._log.name).read_text()

    def _printed_url(self) -> str | None:
        assert self.process.poll() is None, self.output
        match = re.search(r"Ringside is at (\S+)\n", self.output)
        return match[1] if match else None

    def connect_from(self, address: str) -> None:
        """Makes later requests from another loopback address."""
        self.api.close()
        transport = httpx.HTTPTransport(local_address=address)
        self.api = httpx.Client(base_url=self.api.base_url, timeout=TIMEOUT_S, transport=transport)

    def stop(self, number: int = signal.SIGTERM) -> int:
        self.process.send_signal(number)
        return self.process.wait(TIMEOUT_S)

    def submit(self, lab: str = "trial", *, fresh: bool = False, **params) -> dict:
        response = self.api.post("/runs", json={"lab": lab, "params": params, "fresh": fresh})
        assert response.status_code == 202, response.text
        return response.json()

    def get(self, run: dict) -> dict:
        return self.api.get(f"/runs/{run['id']}").raise_for_status().json()

    def cancel(self, run: dict) -> dict:
        body = {"cancel_token": run["cancel_token"]}
        return self.api.post(f"/runs/{run['id']}/cancel", json=body).raise_for_status().json()

    @contextmanager
    def stream(self, run: dict, after: str | None = None) -> Iterator[Iterator[ServerSentEvent]]:
        headers = {"Last-Event-ID": after} if after else {}
        with connect_sse(self.api, "GET", f"/runs/{run['id']}/events", headers=headers) as source:
            yield (event for event in source.iter_sse() if event.data)

    def events(self, run: dict, after: str | None = None) -> list[ServerSentEvent]:
        with self.stream(run, after) as events:
            return list(events)

    def wait_for(self, run: dict, name: str) -> dict:
        """Waits for the event, and returns the run as it then stands."""
        with self.stream(run) as events:
            assert any(event.event == name for event in events), self.get(run)
        return self.get(run)

    def finish(self, lab: str = "trial", **params) -> dict:
        return self.wait_for(self.submit(lab, **params), "end")

    def hold(self, act: str = "hold", **params) -> dict:
        """Starts a run that keeps its slot, and waits until the lab is up."""
        run = self.submit(act=act, **params)
        self.wait_for(run, "sample")
        return run

    def hold_last(self, lab: str, act: str = "hold") -> dict:
        """As `hold`, for a lab of several containers whose last is the actor."""
        run = self.submit(lab, act=act, samples=1)
        with self.stream(run) as events:
            assert any(e.event == "sample" and e.json()["progress"] == 1 for e in events)
        return run
