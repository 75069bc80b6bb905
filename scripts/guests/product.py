"""Puts this checkout, as the host has built it, into a guest: there `npm start` builds nothing.

The tools have their own path baked in, so the guest's cache is at the same path as the host's.
"""

from __future__ import annotations

import shlex
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bootstrap.places import ROOT, SITE, build_dir, cache_dir
from bootstrap.steps import sources
from guests.images import System, disk_of, system_folder
from guests.machine import Guest

NOT_SOURCES = ("node_modules", "dist", "test-results", "playwright-report")
# What set-up looks at to see that the labs are built, and what it then stages.
BUILT = ("stamps/release", "release/build.ninja", "release/ringside-lab", "bpf")


def _pack(archive: Path, owner: str, site: Path) -> None:
    checkout = Path("/home", owner, "ringside")
    places = {path: checkout / path.relative_to(ROOT) for path in sources(ROOT, skip=NOT_SOURCES)}
    places[site] = checkout / "site" / "dist"
    places.update({build_dir() / name: build_dir(checkout) / name for name in BUILT})
    with tarfile.open(archive, "w") as tar:
        for source, target in places.items():
            if source.exists():
                tar.add(source, str(target))


@contextmanager
def guest_with_product(
    system: System, tools: Sequence[Path], *, owner: str, cpus: int, site: Path = SITE / "dist"
) -> Iterator[Guest]:
    """Boots a guest with the `tools` folders mounted. `unpack_for` then gives `owner` the rest."""
    with tempfile.TemporaryDirectory(prefix="ringside-guest-") as name:
        archive = Path(name, "product.tar")
        _pack(archive, owner, site)
        disks = [archive, *map(disk_of, tools)]
        guest = Guest(system_folder(system), disks, Path(name), cpus)
        try:
            guest.boot()
            _mount(guest, tools)
            yield guest
        finally:
            guest.close()


def _mount(guest: Guest, tools: Sequence[Path]) -> None:
    # The archive is /dev/vdb. The cache may be under a folder that only root can enter.
    table = "".join(f"/dev/vd{x} {path} ext4 ro 0 0\n" for x, path in zip("cdefgh", tools))
    folders = shlex.join(map(str, [*cache_dir().parents, *tools]))
    guest.sh(f"""
        echo '{table}' | sudo tee -a /etc/fstab
        sudo sh -ec 'mkdir -p {folders}; chmod a+rx {folders}; mount -a'
    """)


def unpack_for(guest: Guest, owner: str) -> None:
    """Stands in for `git clone` into ~/ringside, and for the first start's downloads and builds."""
    cache = cache_dir()
    guest.sh(f"""
        sudo chown {owner}: {cache}
        sudo cat /dev/vdb | sudo -u {owner} tar --extract --directory=/
    """)


def settings() -> dict[str, str]:
    """All that differs from a user's own settings."""
    return {"RINGSIDE_CACHE_DIR": str(cache_dir()), "RINGSIDE_DEADLINE_GRACE_S": "600"}
