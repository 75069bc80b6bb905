from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    what: str
    target: str
    measured: str
    met: bool | None  # None where it could not be measured.
