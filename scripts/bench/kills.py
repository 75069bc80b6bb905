"""`kill -9` of the backend, again and again, at each stage of a run's life."""

from __future__ import annotations

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Timer

import httpx

from bench.backend import Backend, Place, new_place, started, until
from bench.finding import Finding
from ringside.runner.engine.client import Engine
from ringside.runner.engine.hardening import INSTALLATION_LABEL
from ringside.runner.engine.runner import ContainerRunner
from ringside.runner.selection import examine_host
from ringside.runner.slots import host_slots

SEED = 1
SHORT = {"conns": 4, "duration_s": 1}
# One to cancel, one for the slot, and two to wait.
LIVE_RUNS = 4
CLEAN_UP_S = 20
ASKED = "cancelled as asked"


@dataclass(frozen=True)
class Moment:
    """The kill comes at a random time, up to `within_s` after `reach` returns."""

    reach: Callable[[Backend, str], object]
    within_s: float


def _creation(backend: Backend, _run_id: str) -> None:
    """The engine's client is the first process that a run starts."""
    pid = backend.process.pid
    until(Path(f"/proc/{pid}/task/{pid}/children").read_text, "the engine's client")


def _progress(share: float) -> Callable[[Backend, str], bool]:
    def reach(backend: Backend, run_id: str) -> bool:
        samples = (event for event in backend.events(run_id) if event.event == "sample")
        return any(sample.json()["progress"] >= share for sample in samples)

    return reach


MOMENTS = {
    "as a run got its slot": Moment(lambda _backend, _run_id: None, 0.01),
    "as its container was created": Moment(_creation, 0.25),
    "mid-run": Moment(_progress(0), 2),
    "as it ended": Moment(_progress(0.99), 0.3),
}


def measure(kills: int = 20) -> Iterator[Finding]:
    chance = random.Random(SEED)
    moments = [[*MOMENTS][index % len(MOMENTS)] for index in range(kills)]
    chance.shuffle(moments)
    accepted: list[str] = []
    cancelled: set[str] = set()
    left: set[str] = set()
    with new_place("kills") as place:
        engine = _engine(place)
        for name in moments:
            with started(place) as backend:
                left |= _containers_left(engine, place, backend)
                moment = MOMENTS[name]
                moment.reach(backend, _next_run(backend, accepted, cancelled))
                _kill_amid_clicks(backend, chance.uniform(0, moment.within_s), accepted)
        with started(place) as backend:
            endings = Counter(_ending(backend, each, each in cancelled) for each in accepted)
            left |= _containers_left(engine, place, backend)

    tally = ", ".join(f"{count} {name}" for name, count in Counter(moments).items())
    measured = f"of {len(accepted)}: " + ", ".join(f"{n} {how}" for how, n in endings.items())
    # A kill may cost the run that has the slot, and none that waits.
    met = endings.keys() <= {"succeeded", "interrupted", ASKED} and endings["interrupted"] <= kills
    what = f"{kills} times `kill -9` ({tally}), with runs queued: accepted runs"
    yield Finding(what, "all there, one `end` each", measured, met)
    yield Finding(f"{kills} times `kill -9`: containers left", "none", str(len(left)), not left)


def _engine(place: Place) -> Engine:
    """The one that the backend will choose."""
    host = asyncio.run(
        examine_host(place.settings, place.installation.id, host_slots()[0], sweep=True)
    )
    assert isinstance(host.runner, ContainerRunner)
    return host.runner.sandbox.engine


def _next_run(backend: Backend, accepted: list[str], cancelled: set[str]) -> str:
    """Fills the queue, and returns a run at the moment that it gets the slot."""
    while len(backend.get("/class/queue")["runs"]) < LIVE_RUNS:
        accepted.append(backend.submit(**SHORT))
    # The first took the slot as the backend started, and waiting for it would take too long.
    first, second, *_ = (run["id"] for run in backend.get("/class/queue")["runs"])
    backend.post(f"/runs/{first}/cancel")
    cancelled.add(first)
    return str(second)


def _kill_amid_clicks(backend: Backend, after_s: float, accepted: list[str]) -> None:
    """One more run is asked for just before, so the kill can also land inside that request."""
    killer = Timer(after_s, backend.process.kill)
    killer.start()
    time.sleep(max(after_s - 0.005, 0))
    with suppress(httpx.TransportError):
        accepted.append(backend.submit(**SHORT))
    killer.join()
    backend.process.wait()


def _containers_left(engine: Engine, place: Place, backend: Backend) -> set[str]:
    """Those of runs that have ended, once the last backend's cleaner has had its time."""
    label = f"--filter=label={INSTALLATION_LABEL}={place.installation.id}"
    give_up_at_s = time.monotonic() + CLEAN_UP_S
    while True:
        names = asyncio.run(engine.call("ps", "--all", "--format={{.Names}}", label)).split()
        live = [run["id"] for run in backend.get("/class/queue")["runs"]]
        left = {name for name in names if not any(run_id in name for run_id in live)}
        if not left or time.monotonic() > give_up_at_s:
            return left


def _ending(backend: Backend, run_id: str, cancelled: bool) -> str:
    """How the run ended, or else what is wrong with it."""
    if backend.api.get(f"/runs/{run_id}").status_code != 200:
        return "**missing**"
    events = list(backend.events(run_id))
    if [int(event.id) for event in events] != list(range(1, len(events) + 1)):
        return "**with a gap in their events**"
    # A stream stops at the first `end`, so only a request for more could show a second.
    later = backend.get(f"/runs/{run_id}/poll?after={len(events)}")["events"]
    run = backend.get(f"/runs/{run_id}")
    if later or events[-1].event != "end" or events[-1].json()["status"] != run["status"]:
        return "**without one `end`**"
    if cancelled and run["status"] == "cancelled":
        return ASKED
    return str(run["error"]["code"] if run["error"] else run["status"])
