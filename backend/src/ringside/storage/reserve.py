"""Disk space that is held back, so that a run can still get its `end` once the disk is full."""

import os
from pathlib import Path

RESERVE_BYTES = 4 * 2**20
# A little at a time, or one run's samples could use up what the next run's `end` needs.
PIECE_BYTES = 32 * 2**10


class DiskReserve:
    """A file that is shortened to make room when a write fails."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def refill(self) -> None:
        self._path.touch(mode=0o600)
        with self._path.open("ab") as file:
            os.posix_fallocate(file.fileno(), 0, RESERVE_BYTES)

    def give_up_piece(self) -> bool:
        """False if there is none to give."""
        try:
            size = self._path.stat().st_size
            os.truncate(self._path, max(size - PIECE_BYTES, 0))
        except OSError:
            return False
        return size > 0
