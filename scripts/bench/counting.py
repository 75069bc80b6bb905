"""`ringside-lab count` and `wc`, and a large file for them. The lab's tests use this too."""

from __future__ import annotations

import random
import sys
from dataclasses import dataclass
from pathlib import Path

from bench import lab

GIB = 1 << 30

# A child's peak begins at its parent's size, so the parent must be smaller than what it measures.
PEAK_OF = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Count:
    totals: list[int]  # Lines, characters and bytes.
    peak_kib: int


def ours(path: Path, variant: str = "release") -> Count:
    command = [lab.program(variant=variant), "count", str(path)]
    output = lab.output_of(sys.executable, "-I", "-S", "-c", PEAK_OF, *command)
    *totals, peak_kib = map(int, output.split())
    return Count(totals, peak_kib)


def wc(path: Path) -> list[int]:
    output = lab.output_of("env", "LC_ALL=C.UTF-8", "wc", "-l", "-m", "-c", str(path))
    return [int(word) for word in output.split()[:3]]


def write_text(path: Path, size: int) -> None:
    """Mostly ASCII, with longer characters and noise. Its blocks' odd size moves them about."""
    line = b"A frame is never freed with an operation in flight.\n"
    block = line * 20_000 + "µ→𝄞".encode() * 1001 + random.Random(1).randbytes(1000)
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(block[: size - file.tell()])
