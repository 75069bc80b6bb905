"""The targets of the coroutine library's demos."""

from __future__ import annotations

import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import counting, http_tools, lab
from bench.finding import Finding
from bench.http_tools import Load
from bench.ratios import in_pairs, interval, on_cpu, paired_ratio, shown

HTTP_CONNS = 1000
AB_REQUESTS = 150_000
WRK_DURATION_S = 2
MOST_GROWTH_KIB = 4096


def echo() -> Iterator[Finding]:
    for conns in (1, 64, 1000):
        run = lab.run("compare", "uring", "coro", "coro-ring", conns=conns, duration_s=6)
        for name in ("coro", "coro-ring"):
            rate = run.comparison(name, "uring", "req_per_s")
            what = f"`{name}` against `uring` at {conns}: req/s"
            yield Finding(what, "0.95x or more", shown(rate), rate["ratio"] >= 0.95)


@dataclass(frozen=True)
class Turn:
    load: Load
    server_cpu_us_per_req: float


def _cpu_ns(pid: int) -> int:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads)


def _turn(client: Callable[[int], Load], port: int, pid: int) -> Turn:
    before = _cpu_ns(pid)
    load = client(port)
    return Turn(load, (_cpu_ns(pid) - before) / 1e3 / load.requests)


def _http_findings(client: str, pairs: list[tuple[Turn, Turn]]) -> Iterator[Finding]:
    what = f"`coro-http` under `{client}`"
    ours, theirs = zip(*pairs)
    if any(turn.load.failed or turn.load.non_2xx for turn in theirs):
        raise RuntimeError(f"nginx failed requests under {client}, so it is no baseline")
    bad = sum(turn.load.failed + turn.load.non_2xx for turn in ours)
    total = sum(turn.load.requests for turn in ours)
    yield Finding(f"{what}: failed or non-2xx", "none", f"{bad} of {total:,}", bad == 0)

    rate = paired_ratio([(a.load.req_per_s, b.load.req_per_s) for a, b in pairs])
    cpu = paired_ratio([(a.server_cpu_us_per_req, b.server_cpu_us_per_req) for a, b in pairs])
    medians = [statistics.median(turn.load.req_per_s for turn in side) for side in (ours, theirs)]
    measured = f"{interval(*rate)}: {medians[0]:,.0f} and {medians[1]:,.0f}"
    measured += f", at {interval(*cpu)} the CPU per request"
    yield Finding(f"{what}, against nginx: req/s", "at least as fast", measured, rate[0] >= 1)


def http() -> Iterator[Finding]:
    if missing := [name for name in ("ab", "wrk", "nginx") if not http_tools.find(name)]:
        reason = f"not installed: {', '.join(missing)}"
        yield Finding("`coro-http` against nginx", "at least as fast", reason, None)
        return
    clients: dict[str, Callable[[int], Load]] = {
        "ab": partial(http_tools.ab, conns=HTTP_CONNS, requests=AB_REQUESTS, under=on_cpu(0)),
        "wrk": partial(
            http_tools.wrk, conns=HTTP_CONNS, duration_s=WRK_DURATION_S, under=on_cpu(0)
        ),
    }
    responder = lab.serving("--server=coro-http", under=on_cpu(1))
    with responder as server, http_tools.nginx(under=on_cpu(1)) as (port, worker):
        for name, client in clients.items():
            ours = partial(_turn, client, server.port, server.process.pid)
            yield from _http_findings(name, in_pairs(ours, partial(_turn, client, port, worker)))


def count() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "text")
        path.touch()
        empty = counting.ours(path)
        counting.write_text(path, counting.GIB)
        large, expected = counting.ours(path), counting.wc(path)
    measured = f"{large.totals[1]:,} and {expected[1]:,} characters"
    yield Finding("`count` and `wc` on 1 GiB", "equal", measured, large.totals == expected)
    peaks = f"{empty.peak_kib / 1024:.1f} MiB, {large.peak_kib / 1024:.1f} MiB"
    met = large.peak_kib - empty.peak_kib < MOST_GROWTH_KIB
    yield Finding("`count`: peak memory on an empty file and on 1 GiB", "within 4 MiB", peaks, met)
