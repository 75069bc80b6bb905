"""The poll matrix's syscall counts against the kernel's, at the published sizes."""

from __future__ import annotations

from collections.abc import Iterator

from bench import perf
from bench.finding import Finding

CELLS = ["epoll", "epoll-splice", "aio", "aio-splice", "aio-batched"]
CELLS += ["poll", "poll-splice", "poll-batched"]
CELLS += ["ring", "ring-fixed", "ring-sqpoll", "ring-splice", "ring-linked"]
SIZES = {1: 100_000, 500: 250_000}


def count_syscalls(**params: object) -> dict[str, tuple[float, float]]:
    return perf.count_syscalls(CELLS, ("run", "poll-matrix"), **params)


def measure() -> Iterator[Finding]:
    target = "within 10%"
    if reason := perf.why_unavailable():
        yield Finding("The poll matrix against `perf stat`", target, reason, None)
        return
    for conns, messages in SIZES.items():
        counts = count_syscalls(conns=conns, messages=messages)
        errors = {name: abs(ours / kernels - 1) for name, (ours, kernels) in counts.items()}
        worst = max(errors, key=errors.__getitem__)
        ours, kernels = (round(count * messages) for count in counts[worst])
        what = f"`poll-matrix` at {conns}: our syscalls and `perf stat`'s, in the worst cell"
        shown = f"{ours:,} and {kernels:,} for `{worst}`: {errors[worst]:.1%}"
        yield Finding(what, target, shown, errors[worst] <= 0.1)
