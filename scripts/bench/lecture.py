"""A whole class clicks Run. The rehearsal shares the slot's two cores with backend and lab."""

from __future__ import annotations

import secrets
import subprocess
from collections.abc import Iterator

from bench.backend import LAB, RINGSIDE, Place, new_place, on_one_slot, started
from bench.finding import Finding
from ringside.cli.rehearsal.report import Report

PRESETS = 4
LONGEST_WAIT_S = 90
SLOWEST_P99_MS = 250
TIMEOUT_S = 170
# The first is the worst case. Hands are more like the second.
SPREADS_S = {"in one instant": 0, "over 2 s": 2}


def measure(students: int = 200) -> Iterator[Finding]:
    with new_place("class", class_code=secrets.token_hex(8)) as place, started(place):
        for how, spread_s in SPREADS_S.items():
            report = _rehearse(place, students=students, spread=spread_s)
            yield from _findings(f"{students} students click {how}", report)


def _rehearse(place: Place, **chosen: int) -> Report:
    options = {"lab": LAB, "presets": PRESETS, "patience": TIMEOUT_S, **chosen}
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = on_one_slot(*RINGSIDE, "rehearse", "--json", *flags)
    done = subprocess.run(command, env=place.environment, capture_output=True, text=True)
    if not done.stdout:
        raise RuntimeError(f"The rehearsal failed:\n{done.stderr}")
    return Report.model_validate_json(done.stdout)


def _findings(what: str, report: Report) -> Iterator[Finding]:
    waits, latency = report.result_s, report.latency_ms
    measured = f"{report.results} of {report.students}, from {report.runs} runs"
    if waits:
        measured += f"; median {waits.p50:.0f} s, last {waits.max:.0f} s"
    measured += "".join(f"; {count} not: {why}" for why, count in report.no_result.items())
    met = report.passed and waits is not None and waits.max <= LONGEST_WAIT_S
    setting = f"one address, {len(report.presets)} presets, one slot"
    yield Finding(f"{what} ({setting}): a result", f"all, within {LONGEST_WAIT_S} s", measured, met)

    refusals = ", ".join(f"{count} of {label}" for label, count in report.refusals.items())
    yield Finding(f"{what}: refusals", "no 429, no 5xx", refusals or "none", not refusals)

    if latency is None:
        raise RuntimeError(f"The backend answered nobody: {report.no_result}")
    steps = ", ".join(f"{k} {v.p99:.0f}" for k, v in report.latency_ms_by_step.items() if v)
    measured = f"{latency.p99:.0f} ms ({steps}); median {latency.p50:.0f} ms"
    met = latency.p99 < SLOWEST_P99_MS
    yield Finding(f"{what}: API p99", f"under {SLOWEST_P99_MS} ms", measured, met)
