"""The example unit under load: a due time with a crash in it, and a class ten times as large."""

from __future__ import annotations

import base64
import random
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import httpx

from bench.backend import LAB, TIMEOUT_S, Backend, Place, new_place, started
from bench.finding import Finding
from bench.lab import Json
from ringside import checkout
from ringside.runs import now

SEED = 1
FEW, MANY = 200, 2000
ROUNDS = 15
# Ten times the students, with room for noise. Quadratic growth would give 100.
MOST_RATIO = 15
MINUTE_S, KILL_AT_S, AT_THE_KILL = 60, 45, 50
RETRY_S = 0.25
# The unit's written task, in each assignment.
WRITTEN = {"calls": "explain", "rings": "advise", "stalls": "diagnose"}


@contextmanager
def _unit(name: str, due_in_s: float) -> Iterator[Place]:
    text = (checkout.ROOT / "deploy/unit/course.toml").read_text()
    due = (now() + timedelta(seconds=due_in_s)).isoformat()
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as course:
        course.write(re.sub(r"(?m)^due = .*", f"due = {due}", re.sub(r"(?m)^opens .*", "", text)))
        course.flush()
        with new_place(name, config=course.name) as place:
            yield place


def _enrol(backend: Backend, count: int) -> list[Json]:
    lines = ["Name,Login", *(f"Student {n},s{n}" for n in range(count))]
    file = base64.b64encode("\n".join(lines).encode()).decode()
    return list(backend.post("/class/roster", file=file)["students"])


def _post(api: httpx.Client, student: Json, path: str, **body: object) -> httpx.Response:
    headers = {"Authorization": f"Bearer {student['link'].rpartition('=')[2]}"}
    return api.post(path, json=body, headers=headers).raise_for_status()


def _answer_of(student: Json) -> str:
    return f"The answer of {student['name']}. " * 40


def _hand_in(api: httpx.Client, student: Json, assignment: str, runs: list[str]) -> Json:
    path, task = f"/me/assignments/{assignment}", WRITTEN[assignment]
    _post(api, student, f"{path}/draft", task=task, text=_answer_of(student), runs=runs, version=0)
    receipt: Json = _post(api, student, f"{path}/hand-in", versions={task: 1}).json()
    return receipt


def deadline() -> Iterator[Finding]:
    chance = random.Random(SEED)
    times_s: list[float] = [KILL_AT_S] * AT_THE_KILL
    times_s += [chance.uniform(0, MINUTE_S - 1) for _ in range(FEW - AT_THE_KILL)]
    began_s, retried = time.monotonic(), set()
    with (
        _unit("deadline", MINUTE_S) as place,
        httpx.Client(timeout=TIMEOUT_S, trust_env=False) as api,
        ThreadPoolExecutor(FEW) as pool,
    ):

        def hand_in_at(at_s: float, student: Json) -> Json:
            time.sleep(max(0, began_s + at_s - time.monotonic()))
            while time.monotonic() < began_s + MINUTE_S + TIMEOUT_S:
                try:
                    return _hand_in(api, student, "calls", [])
                except httpx.TransportError:
                    retried.add(student["id"])
                    time.sleep(RETRY_S)
            raise RuntimeError("The backend did not come back.")

        with started(place) as backend:
            students, api.base_url = _enrol(backend, FEW), httpx.URL(backend.api_url)
            pending = [pool.submit(hand_in_at, *x) for x in zip(times_s, students, strict=True)]
            # As soon as one of the crowd has a receipt, so that the others are in mid-request.
            while not any(each.done() for each in pending[:AT_THE_KILL]):
                time.sleep(0.001)
            backend.process.kill()
            before = sum(each.done() for each in pending)
        with started(place) as backend:
            api.base_url = httpx.URL(backend.api_url)
            receipts = [each.result() for each in pending]
            grid = backend.get("/class/grid")["students"]
            answers = backend.get("/class/submissions?assignment=calls&task=explain")["submissions"]

    honoured = sum(
        row["assignments"][0]["receipts"] == [receipt["receipt"]]
        and answer["work"]["text"] == _answer_of(student)
        and answer["standing"]["late"] == receipt["late"]
        for student, receipt, row, answer in zip(students, receipts, grid, answers, strict=True)
    )
    yield Finding(
        f"{FEW} students hand in during the last minute, with a `kill -9` among {AT_THE_KILL}",
        "every receipt honoured, and nobody has two",
        f"{honoured} of {FEW}. {before} had theirs before the kill, {len(retried)} had to try "
        f"again, and {sum(each['late'] for each in receipts)} were late",
        honoured == FEW and bool(retried),
    )


def _teach(backend: Backend, count: int) -> None:
    """Everyone shares one real run, predicts, and hands in all three assignments."""
    students = _enrol(backend, count)
    backend.post("/class/pause", paused=True)
    for student in students:
        run_id = _post(backend.api, student, "/runs", lab=LAB, params={"duration_s": 1}).json()[
            "id"
        ]
        _post(backend.api, student, "/class/predictions", question="one-connection", choice=1)
    backend.post("/class/pause", paused=False)
    list(backend.events(run_id))
    for student in students:
        for assignment in WRITTEN:
            _hand_in(backend.api, student, assignment, [run_id])


def growth() -> Iterator[Finding]:
    seconds: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        backends = {}
        for count in (FEW, MANY):
            place = stack.enter_context(_unit(f"class-of-{count}", 3600))
            backends[count] = stack.enter_context(started(place))
            _teach(backends[count], count)
        for _ in range(ROUNDS):
            for path in ("/class/grid", "/class/grades"):
                for count, backend in backends.items():
                    began_s = time.perf_counter()
                    backend.api.get(path).raise_for_status()
                    seconds[path][count].append(time.perf_counter() - began_s)
    for path, taken in seconds.items():
        few_ms, many_ms = (statistics.median(taken[count]) * 1000 for count in (FEW, MANY))
        yield Finding(
            f"`{path}` for {MANY:,} students, against {FEW}",
            f"linear: {MOST_RATIO}x at most",
            f"{many_ms / few_ms:.1f}x: medians of {many_ms:.0f} and {few_ms:.0f} ms",
            many_ms / few_ms <= MOST_RATIO,
        )
