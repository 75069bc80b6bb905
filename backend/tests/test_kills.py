"""`kill -9` while requests are in flight. `npm run bench -- kills` tries every other moment."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from rig.backend import Backend
from rig.people import Instructor
from rig.waiting import until

CLICKERS = 4
MOST_CLICKS = 1000


def test_whoever_was_told_202_before_the_kill_still_has_their_run(instance, one_slot):
    instance = instance.with_launcher(*one_slot).with_settings(
        max_queued=10_000, deadline_grace_s=120
    )
    accepted = []

    def keep_clicking(fresh: bool) -> None:
        with suppress(httpx.TransportError):
            for _ in range(MOST_CLICKS):
                accepted.append(backend.submit(act="hold", samples=1, fresh=fresh))

    with Backend(instance) as backend, ThreadPoolExecutor(CLICKERS) as pool:
        running = backend.hold("deaf")
        clicking = [pool.submit(keep_clicking, index % 2 == 0) for index in range(CLICKERS)]
        until(lambda: len(accepted) >= 12, "the clicks")
        backend.stop(signal.SIGKILL)
        for each in clicking:
            each.result()

    with Backend(instance) as backend:
        assert backend.get(running)["error"]["code"] == "interrupted"
        assert {backend.get(run)["status"] for run in accepted} <= {"queued", "running"}
        # Only a token that was stored can withdraw its caller.
        for run in reversed(accepted):
            backend.cancel(run)
        # A run may also have been stored whose answer never got out.
        Instructor(backend).clear()
        for run in {run["id"]: run for run in [running, *accepted]}.values():
            events = backend.events(run)
            assert [int(event.id) for event in events] == list(range(1, len(events) + 1))
            assert events[-1].event == "end"
    until(lambda: not instance.containers(), "the containers to go")
