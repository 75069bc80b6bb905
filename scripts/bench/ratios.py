"""Measuring two programs in turns, and printing the ratio."""

from __future__ import annotations

import math
import os
import statistics
from collections.abc import Callable, Sequence
from typing import TypeVar

from bench import lab

T = TypeVar("T")

PAIRS = 10
T_FOR_PAIRS = 2.262


def on_cpu(index: int) -> list[str]:
    return ["taskset", "--cpu-list", str(sorted(os.sched_getaffinity(0))[index])]


def interval(ratio: float, low: float, high: float) -> str:
    return f"{ratio:.2f}x ({low:.2f} to {high:.2f})"


def shown(comparison: lab.Json) -> str:
    return interval(comparison["ratio"], comparison["low"], comparison["high"])


def mean_ratio(logs: list[float], t: float) -> tuple[float, float, float]:
    mean = statistics.mean(logs)
    margin = t * statistics.stdev(logs) / math.sqrt(len(logs))
    return math.exp(mean), math.exp(mean - margin), math.exp(mean + margin)


def in_pairs(ours: Callable[[], T], theirs: Callable[[], T]) -> list[tuple[T, T]]:
    """Each goes first in half of the pairs."""
    pairs = []
    for pair in range(PAIRS):
        results = {side: side() for side in ((ours, theirs) if pair % 2 else (theirs, ours))}
        pairs.append((results[ours], results[theirs]))
    return pairs


def paired_ratio(pairs: Sequence[tuple[float, float]]) -> tuple[float, float, float]:
    """The ratio and its 95% interval, for what `in_pairs` gave."""
    return mean_ratio([math.log(ours / theirs) for ours, theirs in pairs], T_FOR_PAIRS)
