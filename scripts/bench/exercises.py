"""The exercises: whether each verdict is the same every time, and how soon a page gets one."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench import lab
from bench.backend import Backend, new_place, started
from bench.finding import Finding
from bench.targets import TRIALS
from ringside import checkout
from ringside.catalogue.exercises import Exercise, Exercises

EXERCISES = Exercises(checkout.ROOT / "labs")
VERDICT_WITHIN_S = 8


def source_of(exercise: Exercise, which: str) -> str:
    return (EXERCISES.folder / exercise.id / f"{which}.cpp").read_text()


def wrong_fixes(exercise: Exercise) -> dict[str, str]:
    """By its idea, the source of each: the solution with some of its text replaced."""
    path = EXERCISES.folder / exercise.id / "wrong-fixes.json"
    sources = {}
    for idea, changes in (json.loads(path.read_bytes()) if path.exists() else {}).items():
        source = source_of(exercise, "solution")
        for old, new in changes.items():
            assert source.count(old) == 1, f"{path}: the solution must have {old!r} once"
            source = source.replace(old, new)
        sources[idea] = source
    return sources


def verdict(exercise: Exercise, source: str, patience_s: int = 2) -> lab.Json:
    """What `ringside check EXERCISE FILE --json` prints."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as file:
        Path(file.name).write_text(source)
        command = [sys.executable, "-P", "-m", "ringside", "check", exercise.id, file.name]
        done = subprocess.run(
            [*command, "--json", f"--patience={patience_s}"], capture_output=True, check=False
        )
    found: lab.Json = json.loads(done.stdout)
    assert done.returncode == (0 if found["passed"] else 1)
    return found


def _fault(exercise: Exercise, source: str) -> str | None:
    found = verdict(exercise, source)
    return str(found["fault"]["id"]) if found["fault"] else found["error"]


def repeatable() -> Iterator[Finding]:
    for exercise in EXERCISES.by_id.values():
        starter, solution = (source_of(exercise, which) for which in ("starter", "solution"))
        named = sum(_fault(exercise, starter) == exercise.starter_fault for _ in range(TRIALS))
        passed = sum(_fault(exercise, solution) is None for _ in range(TRIALS))
        wrong = [_fault(exercise, source) for source in wrong_fixes(exercise).values()]
        yield Finding(
            f"`{exercise.id}`: the starter's verdict, the solution's, and the wrong fixes'",
            f"{exercise.starter_fault or 'a pass'}, a pass, {TRIALS} times each; faults",
            f"{named}, {passed}; {', '.join(map(str, wrong)) or 'it has none'}",
            named == passed == TRIALS and all(wrong),
        )


def _seconds_to_verdict(backend: Backend, exercise: Exercise, source: str) -> float:
    began_s = time.monotonic()
    run = backend.post(f"/exercises/{exercise.id}/runs", source=source)
    *_, end = backend.events(run["id"])
    if (error := end.json()["error"]) and error["code"] != "check_failed":
        raise RuntimeError(error["message"])
    return time.monotonic() - began_s


def verdict_time() -> Iterator[Finding]:
    with new_place("exercises") as place, started(place) as backend:
        first, *times = [
            _seconds_to_verdict(backend, exercise, source_of(exercise, which))
            for exercise in EXERCISES.by_id.values()
            for which in ("starter", "solution")
        ]
    yield Finding(
        "From Check to the verdict, for each starter and solution",
        f"{VERDICT_WITHIN_S} s",
        f"a median of {statistics.median(times):.1f} s, and at most {max(times):.1f} s. "
        f"The first, which may have to build the compiler's image, took {first:.1f} s",
        max(times) <= VERDICT_WITHIN_S,
    )
