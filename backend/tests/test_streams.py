"""Many readers of one run."""

import asyncio

from bench.streams import follow
from rig.waiting import TIMEOUT_S
from ringside.cli.rehearsal.connection import allow_connections

READERS = 300
SAMPLES = 100


def test_hundreds_of_readers_each_get_every_event_once(backend):
    allow_connections(READERS)
    blocker, run = backend.hold(), backend.submit(samples=SAMPLES)
    api_url = f"{backend.url}api/v1"
    following = follow(api_url, run["id"], READERS, lambda: backend.cancel(blocker))
    transcripts = asyncio.run(asyncio.wait_for(following, 2 * TIMEOUT_S))
    stored = len(backend.events(run))
    assert stored > SAMPLES
    seen = [(each.events, each.lost, each.repeated, each.ended) for each in transcripts]
    assert seen == [(stored, 0, 0, True)] * READERS
