"""Waiting, sharing and cancelling, on a backend with one slot."""

import asyncio
import os
from unittest import mock

import pytest

from rig.backend import Backend
from ringside import service
from ringside.catalogue.loading import load_catalogue
from ringside.runner import selection
from ringside.runner.slots import Slot


def positions(backend, run) -> list[int]:
    return [event.json()["position"] for event in backend.events(run) if event.event == "queued"]


@pytest.fixture
def blocker(backend):
    run = backend.hold(fresh=True)
    yield run
    backend.cancel(run)


def test_runs_wait_their_turn_and_hear_of_each_move(backend, blocker):
    first, second, third = (backend.submit(samples=count) for count in (11, 12, 13))
    assert [backend.get(run)["status"] for run in (first, second, third)] == ["queued"] * 3
    assert backend.cancel(second)["status"] == "cancelled"
    backend.cancel(blocker)

    first, third = backend.wait_for(first, "end"), backend.wait_for(third, "end")
    assert first["ended_at"] <= third["started_at"]
    assert positions(backend, third) == [3, 2, 1]
    assert [event.event for event in backend.events(second)] == ["queued", "end"]
    waits = [backend.events(run)[0].json()["estimate_s"] for run in (first, second, third)]
    assert 0 < waits[0] < waits[1] < waits[2]


def test_a_full_queue_says_when_to_retry_but_still_lets_callers_share(backend, blocker):
    waiting = [backend.submit(samples=count) for count in (21, 22, 23)]
    response = backend.api.post("/runs", json={"lab": "trial"})
    assert (response.status_code, response.json()["error"]["code"]) == (429, "queue_full")
    assert int(response.headers["Retry-After"]) >= 1
    waiting.append(backend.submit(samples=21))
    assert waiting[-1]["id"] == waiting[0]["id"]
    for run in waiting:
        backend.cancel(run)


def test_identical_requests_share_a_run_until_the_last_caller_withdraws(backend):
    mine = backend.hold()
    # A default spelt out, and a parameter that does not matter for this act.
    yours = backend.submit(act="hold", samples=3, padding_bytes=5)
    assert (yours["id"], yours["shared"], mine["shared"]) == (mine["id"], True, False)
    assert yours["cancel_token"] != mine["cancel_token"]
    assert backend.cancel(mine)["status"] == "running"
    assert backend.cancel(mine)["status"] == "running"
    assert backend.cancel(yours)["status"] == "cancelled"


def test_a_fresh_run_neither_joins_nor_is_joined(backend, blocker):
    ordinary = backend.submit(act="hold")
    fresh = backend.submit(act="hold", fresh=True)
    assert len({blocker["id"], ordinary["id"], fresh["id"]}) == 3
    backend.cancel(fresh)
    backend.cancel(ordinary)


def test_an_ended_run_is_not_shared_and_cancel_leaves_it_as_it_is(backend):
    first = backend.submit()
    backend.wait_for(first, "end")
    assert backend.finish()["id"] != first["id"]
    assert backend.cancel(first)["status"] == "succeeded"


def test_a_link_or_another_runs_token_cannot_cancel(backend, blocker):
    other = backend.submit()
    for token in (blocker["id"], other["cancel_token"], ""):
        response = backend.api.post(f"/runs/{blocker['id']}/cancel", json={"cancel_token": token})
        assert (response.status_code, response.json()["error"]["code"]) == (403, "wrong_token")
    assert backend.get(blocker)["status"] == "running"
    backend.cancel(other)


def test_tokens_are_not_stored(backend, blocker):
    files = backend.instance.installation.data_dir.iterdir()
    stored = b"".join(path.read_bytes() for path in files)
    assert blocker["id"].encode() in stored
    assert blocker["cancel_token"].encode() not in stored


@pytest.mark.parametrize("moment", ["queued", "started"])
def test_a_cancel_before_the_lab_is_up_ends_once_and_leaves_nothing(instance, moment):
    with Backend(instance) as backend:
        run = backend.submit(act="deaf")
        backend.wait_for(run, moment)
        run = backend.cancel(run)
        assert run["status"] == "cancelled"
        assert [event.event for event in backend.events(run)].count("end") == 1
        assert instance.containers() == []


def test_two_slots_run_side_by_side_as_different_users(instance):
    # In this process, since a host with two cores has only one real slot.
    cpu = min(os.sched_getaffinity(0))
    slots = [Slot(0, (cpu,)), Slot(1, (cpu,))]
    settings, installation = instance.settings, instance.installation
    installation.data_dir.mkdir()

    async def scenario():
        catalogue = load_catalogue(settings.labs_dir)
        async with service.open_service(settings, catalogue, installation, resume=True) as ours:
            await ours.readiness.settled()
            held = ours.scheduler.submit("trial", {"act": "hold"}, fresh=False)
            quick = ours.scheduler.submit("trial", {"act": "inspect"}, fresh=False)
            async for _ in ours.journal.follow(quick.id):
                pass
            return ours.scheduler.get(held.id), ours.scheduler.get(quick.id)

    with (
        mock.patch.dict(os.environ, instance.environment, clear=True),
        mock.patch.object(selection, "host_slots", return_value=slots),
    ):
        held, quick = asyncio.run(scenario())
    assert (held.status, quick.status) == ("running", "succeeded")
    assert quick.environment["uid"] == 10001
    assert instance.containers() == []
