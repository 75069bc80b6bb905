"""The guests' systems: Debian 12 from its own packages, built once and kept in the cache."""

from __future__ import annotations

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bootstrap.places import PLATFORM, cache_dir
from bootstrap.steps import fingerprint, run, step

HERE = Path(__file__).resolve().parent
SUITE = "bookworm"
DISK_SIZE = "6G"

# What a minimal installation has, and what the tests log in with.
BASE = (
    *("systemd-sysv", "dbus", "libpam-systemd", "udev", "kmod", "procps", "iproute2", "sudo"),
    *("openssh-server", "initramfs-tools", "zstd"),
)
# What the README asks of a reader.
NEEDED = ("git", "npm", "python3", "uidmap", "dbus-user-session")

# The initial RAM disk holds only what mounts the root, which saves most of its build and its boot.
SMALL_INITRD = """
mkdir -p "$1/etc/initramfs-tools/conf.d" "$1/usr/share/initramfs-tools/modules.d"
echo MODULES=list >"$1/etc/initramfs-tools/conf.d/guest"
printf '%s\\n' virtio_pci virtio_blk ext4 crc32c_generic \
  >"$1/usr/share/initramfs-tools/modules.d/guest"
"""
PROGRAMS = {
    "qemu-system-x86_64": "qemu-system-x86",
    "qemu-img": "qemu-utils",
    "mmdebstrap": "mmdebstrap",
    "mkfs.ext4": "e2fsprogs",
    "ssh": "openssh-client",
    "newuidmap": "uidmap",
}
# An ordinary user's PATH lacks the folder of mkfs.
PATH = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])


@dataclass(frozen=True)
class System:
    name: str
    packages: tuple[str, ...]


PLAIN = System("plain", ("linux-image-amd64", *NEEDED))
WITH_ENGINES = System(
    "engines", ("linux-image-6.12-amd64", *NEEDED, "podman", "docker.io", "apparmor", "nginx")
)


def why_unavailable() -> str | None:
    if PLATFORM != "linux-64":
        return "The guests are x86-64, and run this host's own builds."
    missing = [package for name, package in PROGRAMS.items() if not shutil.which(name, path=PATH)]
    return f"The guests need more: run `sudo apt install {' '.join(missing)}`." if missing else None


def _as_root(*command: str | Path) -> None:
    """An ordinary user is root in a user namespace, where files can have a system's owners."""
    namespace = ["unshare", "--map-auto", "--map-root-user"] if os.geteuid() else []
    run([*namespace, *command], env={**os.environ, "PATH": PATH})


def _ask_apt(*command: str) -> list[str]:
    if not shutil.which(command[0]):
        return []
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def _mirrors() -> list[str]:
    """This host's sources of the suite. Without any, mmdebstrap takes Debian's own."""
    layout = "deb $(REPO_URI) $(RELEASE) main"
    found = _ask_apt("apt-get", "indextargets", "--format", layout, "Origin: Debian")
    return sorted({line for line in found if line.split()[2] in (SUITE, f"{SUITE}-security")})


def system_folder(system: System) -> Path:
    """Holds root.img, vmlinuz and initrd.img. Delete it to take Debian's newer packages."""
    packages = ",".join(BASE + system.packages)
    scripts = [(HERE / name).read_text() for name in ("finish.sh", "login.service")]
    inputs = fingerprint(SUITE, packages, SMALL_INITRD, *scripts)
    folder = cache_dir() / "guests" / system.name
    tree = folder / "tree"

    def build() -> None:
        _as_root("rm", "-rf", "--one-file-system", folder)
        folder.mkdir(parents=True)
        proxies = _ask_apt("apt-config", "dump", "Acquire::http", "Acquire::https")
        _as_root(
            *("mmdebstrap", "--mode=unshare", "--variant=minbase", f"--include={packages}"),
            *(f"--aptopt={line}" for line in proxies),
            *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "locale")),
            f"--setup-hook={SMALL_INITRD}",
            f"--customize-hook={HERE / 'finish.sh'}",
            *(SUITE, str(tree), *_mirrors()),
        )
        _as_root("cp", "--dereference", tree / "vmlinuz", tree / "initrd.img", folder)
        _as_root("mkfs.ext4", "-q", "-d", tree, folder / "root.img", DISK_SIZE)
        _as_root("rm", "-rf", "--one-file-system", tree)

    return step(f"Building a Debian guest ({system.name})", folder, inputs, build)


def disk_of(tools: Path) -> Path:
    """A disk that holds one of the cache's folders of tools, whose name tells its content."""
    folder = cache_dir() / "guests" / tools.name
    image = folder / "disk.img"

    def build() -> None:
        folder.mkdir(parents=True, exist_ok=True)
        image.unlink(missing_ok=True)
        _as_root("mkfs.ext4", "-q", "-O", "^has_journal", "-d", tools, image, DISK_SIZE)

    step(f"Making a disk of {tools.name}", folder, str(tools), build)
    return image
