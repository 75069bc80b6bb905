"""What differs when npm has installed Ringside: its folder is npm's, and may be read-only.

Everything is built in a copy in the cache. Astro and Vite also treat sources under a folder named
node_modules as somebody else's, so they could not build in place.
"""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from bootstrap import builds
from bootstrap.places import ROOT, SOURCES, build_dir
from bootstrap.steps import STAMP, SetupError, fingerprint, is_current, remove, step
from bootstrap.tools import Tools

MADE = {"node_modules", "__pycache__", "dist", ".astro", STAMP}


def _files(folder: Path) -> set[Path]:
    found: set[Path] = set()
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in MADE]
        found.update(Path(parent, name).relative_to(folder) for name in files if name not in MADE)
    return found


def mirror(source: Path, copy: Path) -> None:
    """Leaves unchanged files alone, so that after an upgrade Ninja compiles only what changed."""
    wanted = _files(source)
    for name in _files(copy) - wanted:
        (copy / name).unlink()
        with suppress(OSError):
            os.removedirs((copy / name).parent)
    for name in wanted:
        content, target = (source / name).read_bytes(), copy / name
        if not target.is_file() or target.read_bytes() != content:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            # Grafana's container mounts some of these, as another user, whatever the umask here.
            target.chmod(0o644)
            target.parent.chmod(0o755)


def copy_sources() -> None:
    def copy() -> None:
        builds.claim_build_dir()
        mirror(ROOT, SOURCES)

    inputs = fingerprint(*sorted(ROOT / name for name in _files(ROOT)))
    step("Copying the package to the cache", SOURCES, inputs, copy)


def labs(tools: Tools) -> Path:
    """Compiles the labs, unless some build in the cache was made from the same sources."""
    inputs = builds.labs_inputs(tools)
    binary, stamp = Path("release/ringside-lab"), Path("stamps/release/ringside-lab")
    ours = build_dir()

    def has_it(build: Path) -> bool:
        return is_current(build / stamp, inputs) and (build / binary).is_file()

    def copy_from(other: Path) -> None:
        # A CMake tree of other sources must not take the copy for its own output.
        remove(ours / binary.parent)
        (ours / binary.parent).mkdir(parents=True)
        (ours / stamp).mkdir(parents=True, exist_ok=True)
        shutil.copy(other / binary, ours / binary)
        # A build takes its stamp away before it touches its binary.
        if not has_it(other):
            raise SetupError(f"{other / binary} changed while it was being copied.")

    if not (ours / binary).exists():
        remove(ours / stamp)
    if not has_it(ours):
        other = next(filter(has_it, sorted(ours.parent.iterdir())), None)
        if other is None:
            return builds.labs(tools)
        step(
            "Reusing an identical build of the labs", ours / stamp, inputs, lambda: copy_from(other)
        )
    return ours / binary
