"""Two backends take turns: one holds a hundred runs, and the other a thousand times as many."""

from __future__ import annotations

import os
import random
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import httpx

from bench.backend import LAB, Backend, Place, new_place, started
from bench.finding import Finding

FEW = 100
ROUNDS = 500
SEED = 1
MOST_RATIO = 2
PARAMS = {"duration_s": 1}
# Or the backend would delete the oldest runs while it is being measured.
KEEP_EVERYTHING = "[course.retention]\nmax_database_mib = 100000\n"

# Each copy of the first run has an id of its own, and all of that run's events.
COPY = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF;
PRAGMA cache_size = -1000000;
BEGIN;
CREATE TEMP TABLE first AS SELECT * FROM runs;
CREATE TEMP TABLE first_events AS SELECT * FROM events ORDER BY number;
CREATE TEMP TABLE first_callers AS SELECT * FROM callers;
INSERT INTO runs (id, status, shareable, document, request)
    SELECT copies.id, status, shareable, replace(document, first.id, copies.id), request
    FROM copies CROSS JOIN first;
INSERT INTO callers (run_id, token_hash, asked_at)
    SELECT id, token_hash, asked_at FROM copies CROSS JOIN first_callers;
INSERT INTO events (run_id, number, name, data)
    SELECT id, number, name, data FROM copies CROSS JOIN first_events;
COMMIT;
"""


def measure(many: int = 100_000) -> Iterator[Finding]:
    chance = random.Random(SEED)
    with ExitStack() as stack:
        places = {
            count: stack.enter_context(_place(f"stored-{n}")) for n, count in enumerate((FEW, many))
        }
        with started(places[FEW]) as backend:
            *_, end = events = list(backend.events(backend.submit(**PARAMS)))
        if end.json()["status"] != "succeeded":
            raise RuntimeError(f"The run to copy failed: {end.data}")
        few_file, many_file = (place.installation.database for place in places.values())
        many_file.write_bytes(few_file.read_bytes())
        ids = {FEW: _fill(few_file, FEW, chance), many: _fill(many_file, many, chance)}
        size_gb = many_file.stat().st_size / 1e9

        backends = {count: stack.enter_context(started(place)) for count, place in places.items()}
        seconds: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for backend in backends.values():
            backend.post("/class/pause", paused=True)
        for _ in range(ROUNDS):
            for count in chance.sample([FEW, many], 2):
                for action, taken_s in _visit(backends[count], chance.choice(ids[count])).items():
                    seconds[action][count].append(taken_s)

    for action, taken in seconds.items():
        few_ms, many_ms = (statistics.median(taken[count]) * 1000 for count in (FEW, many))
        mean_ratio = statistics.mean(taken[many]) / statistics.mean(taken[FEW])
        ratio = many_ms / few_ms
        what = f"{action}, among {many:,} of {len(events)} events ({size_gb:.1f} GB), against {FEW}"
        measured = (
            f"{ratio:.2f}x: medians of {many_ms:.2f} and {few_ms:.2f} ms; means {mean_ratio:.2f}x"
        )
        yield Finding(
            what, f"{MOST_RATIO}x at most", measured, max(ratio, mean_ratio) <= MOST_RATIO
        )


@contextmanager
def _place(name: str) -> Iterator[Place]:
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as course:
        course.write(KEEP_EVERYTHING)
        course.flush()
        with new_place(name, config=course.name) as place:
            yield place


def _fill(database: Path, count: int, chance: random.Random) -> list[str]:
    """Returns the ids of the copies. No backend may have the file open."""
    ids = [chance.randbytes(16).hex() for _ in range(count - 1)]
    with closing(sqlite3.connect(database)) as db:
        with db:
            db.execute("CREATE TEMP TABLE copies (id TEXT)")
            db.executemany("INSERT INTO copies VALUES (?)", [(each,) for each in ids])
        db.executescript(COPY)
    # Or the kernel would write the file out during the measurement.
    with database.open("rb") as file:
        os.fsync(file)
    return ids


def _visit(backend: Backend, stored_id: str) -> dict[str, float]:
    """A student's requests, timed. Removing the student removes the run, so the count holds."""
    student = backend.post("/class/join", code="", name="Student 1")
    headers = {"Authorization": f"Bearer {student['token']}"}
    body = {"lab": LAB, "params": PARAMS}
    create_s, created = _timed(partial(backend.api.post, "/runs", json=body, headers=headers))
    read_s, _ = _timed(partial(backend.api.get, f"/runs/{stored_id}"))
    latest_s, _ = _timed(partial(backend.api.get, f"/labs/{LAB}/latest", params=PARAMS))
    backend.post(f"/runs/{created.json()['id']}/cancel")
    backend.post("/class/students/remove", ids=[student["id"]])
    return {"Creating a run": create_s, "Reading a run": read_s, "Finding the latest run": latest_s}


def _timed(request: Callable[[], httpx.Response]) -> tuple[float, httpx.Response]:
    began_s = time.perf_counter()
    response = request()
    return time.perf_counter() - began_s, response.raise_for_status()
