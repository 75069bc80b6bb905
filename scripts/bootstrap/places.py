"""Where the sources are, and where everything made from them goes."""

from __future__ import annotations

import hashlib
import os
import platform
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INSTALLED = "node_modules" in ROOT.parts

PLATFORM = "linux-aarch64" if platform.machine() == "aarch64" else "linux-64"


def cache_dir() -> Path:
    chosen = os.environ.get("RINGSIDE_CACHE_DIR")
    if chosen:
        return Path(chosen).expanduser().resolve()
    xdg = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (xdg if xdg.is_absolute() else Path.home() / ".cache") / "ringside"


def build_dir(checkout: Path = ROOT) -> Path:
    """A checkout's builds. Checkouts share the tools, but a CMake tree belongs to one."""
    return cache_dir() / "builds" / hashlib.sha256(os.fsencode(checkout)).hexdigest()[:12]


# Where things are built and run. An installed package's own folder is only ever read.
SOURCES = build_dir() / "sources" if INSTALLED else ROOT
SITE = SOURCES / "site"
LABS = SOURCES / "labs"
