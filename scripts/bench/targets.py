"""Each target for the labs, and how it is measured."""

from __future__ import annotations

import json
import math
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial

from bench import lab, perf
from bench.finding import Finding
from bench.ratios import in_pairs, interval, mean_ratio, on_cpu, paired_ratio, shown

TRIALS = 20
T_FOR_TRIALS = 2.093
TCP_SERVERS = ["epoll", "uring-naive", "uring-batched", "uring-sqpoll", "uring", "asio"]


def _inverse(comparison: lab.Json) -> lab.Json:
    ratio, low, high = (comparison[key] for key in ("ratio", "low", "high"))
    return {"ratio": 1 / ratio, "low": 1 / high, "high": 1 / low}


def servers() -> Iterator[Finding]:
    for conns in (1, 64, 500):
        run = lab.run("compare", "epoll", "uring", conns=conns, duration_s=10)
        what = f"`uring` against `epoll` at {conns}"
        if conns > 1:
            rate = run.comparison("uring", "epoll", "req_per_s")
            yield Finding(f"{what}: req/s", "never slower", shown(rate), rate["ratio"] >= 1)
            thrift = _inverse(run.comparison("uring", "epoll", "cpu_us_per_req"))
            met = thrift["ratio"] >= 1.15
            yield Finding(f"{what}: requests per CPU-second", "1.15x or more", shown(thrift), met)
            calls = run.rows["uring"]["syscalls_per_req"]
            what_calls = f"`uring` at {conns}: syscalls per echo"
            yield Finding(what_calls, "0.05 or fewer", f"{calls:.3f}", calls <= 0.05)
        if conns < 500:
            tail = run.comparison("uring", "epoll", "p99_us")
            yield Finding(f"{what}: p99", "no worse", shown(tail), tail["verdict"] != "worse")
    run = lab.run("compare", "uring-naive", "uring", duration_s=10)
    rate = run.comparison("uring", "uring-naive", "req_per_s")
    what = "`uring` against `uring-naive` at 64: req/s"
    yield Finding(what, "1.25x or more", shown(rate), rate["ratio"] >= 1.25)


def _race(what: str, ours: Callable[[], float], theirs: Callable[[], float]) -> Finding:
    lead = paired_ratio(in_pairs(ours, theirs))
    return Finding(what, "at least as fast", interval(*lead), lead[0] >= 1)


def _our_rate(port: int, protocol: str) -> float:
    command = lab.load_command(port, protocol=protocol, duration_s=0.5)
    return float(json.loads(lab.output_of(*on_cpu(0), *command))["req_per_s"])


def _reference_rate(port: int) -> float:
    client = lab.program("reference-client")
    return float(lab.output_of(*on_cpu(0), client, str(port), "64", "0.5"))


def _ghz_rate(port: int) -> float:
    data = json.dumps({"payload": "A" * 86 + "=="})  # 64 bytes.
    call = ["--insecure", "--call=ringside.v1.Echo/Echo", f"--data={data}", "--format=json"]
    load = ["--concurrency=64", "--duration=1s", "--duration-stop=wait", f"127.0.0.1:{port}"]
    return float(json.loads(lab.output_of(*on_cpu(0), "ghz", *call, *load))["rps"])


def generator() -> Iterator[Finding]:
    for name, protocol, rival, rate in (
        ("uring", "tcp", "a minimal epoll client", _reference_rate),
        ("grpc", "grpc", "`ghz`", _ghz_rate),
    ):
        with lab.serving(f"--server={name}", under=on_cpu(1)) as server:
            ours = partial(_our_rate, server.port, protocol)
            yield _race(f"The generator against {rival}", ours, partial(rate, server.port))


def syscalls() -> Iterator[Finding]:
    target = "within 10%, or 0.02"
    if reason := perf.why_unavailable():
        yield Finding("Syscall counts against `perf stat`", target, reason, None)
        return
    for name, (ours, kernels) in perf.count_syscalls(TCP_SERVERS, duration_s=3).items():
        what = f"`{name}`: our syscalls per echo, and `perf stat`'s"
        yield Finding(what, target, f"{ours:.3f}, {kernels:.3f}", perf.agree(ours, kernels))


def telemetry() -> Iterator[Finding]:
    for name in ("grpc", "grpc-sync", "grpc-cq", "uring", "asio", "epoll"):
        # Many runs, since a process can be a little faster than its twin for all its life.
        bare = f"{name}:bare"
        runs = [
            lab.run("compare", bare, name, "--run-id=bench", duration_s=1) for _ in range(TRIALS)
        ]
        rates = [run.comparison(name, bare, "req_per_s") for run in runs]
        kept = mean_ratio([math.log(rate["ratio"]) for rate in rates], T_FOR_TRIALS)
        ties = sum(rate["finding"] == "equivalent" for rate in rates)
        text = f"{interval(*kept)}, equivalent in {ties} runs of {TRIALS}"
        what = f"`{name}` with its telemetry, against without: req/s"
        yield Finding(what, "0.95x or more", text, kept[0] >= 0.95)


def stall() -> Iterator[Finding]:
    stall_s, duration_s = 0.2, 2
    with lab.serving("--server=epoll", under=on_cpu(1)) as server:
        command = lab.load_command(server.port, rate_per_s=5000, duration_s=duration_s, warmup_s=0)
        with subprocess.Popen([*on_cpu(0), *command], stdout=subprocess.PIPE) as load:
            time.sleep(duration_s / 2)
            server.process.send_signal(signal.SIGSTOP)
            time.sleep(stall_s)
            server.process.send_signal(signal.SIGCONT)
            row = json.loads(load.communicate()[0])
    for key, percentile in (("p95", 0.95), ("p99", 0.99), ("max", 1)):
        # A request due t seconds into the stall waits for the rest of it.
        expected_ms = (stall_s - (1 - percentile) * duration_s) * 1e3
        seen_ms = row[f"{key}_us"] / 1e3
        what = f"A 200 ms stall in a 2 s open loop: {key}"
        met = abs(seen_ms / expected_ms - 1) <= 0.1
        yield Finding(what, f"{expected_ms:.0f} ms, within 10%", f"{seen_ms:.0f} ms", met)


def _peak_kib(name: str, conns: int) -> int:
    with lab.serving(f"--server={name}") as server:
        protocol = "grpc" if name == "grpc" else "tcp"
        lab.output_of(*lab.load_command(server.port, protocol=protocol, conns=conns, duration_s=1))
        return server.status_kib("VmHWM")


def scale() -> Iterator[Finding]:
    for conns in (1, 64, 500, 2000):
        rows = lab.run("run", "three-servers", conns=conns).rows.values()
        worst = max(abs(row["req_per_s"] * row["mean_us"] / 1e6 / conns - 1) for row in rows)
        what = f"Little's law at {conns}, the worst row of `three-servers`"
        yield Finding(what, "within 10%", f"{worst:.1%}", worst <= 0.1)
    errors = sum(row["errors"] for row in rows)
    yield Finding("Errors at 2000", "none", str(errors), errors == 0)
    for name in ("grpc", "uring", "asio", "epoll"):
        few, many = (_peak_kib(name, conns) / 1024 for conns in (500, 2000))
        what = f"`{name}`: peak memory at 500 and at 2000"
        yield Finding(what, "4x at most", f"{few:.0f} MiB, {many:.0f} MiB", many <= 4 * few)
