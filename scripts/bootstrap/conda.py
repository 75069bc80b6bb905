"""Prebuilt, pinned packages from conda-forge, installed into the cache with micromamba."""

from __future__ import annotations

import hashlib
import io
import json
import shutil
import subprocess
import tarfile
import urllib.request
from pathlib import Path

from bootstrap.places import PLATFORM, ROOT, cache_dir
from bootstrap.steps import SetupError, fingerprint, remove, run, step

PINS = ROOT / "scripts" / "pins"
MICROMAMBA_VERSION = "2.9.0"
MICROMAMBA_SHA256 = {
    "linux-64": "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd",
    "linux-aarch64": "e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f",
}
DOWNLOAD_TIMEOUT_S = 120


def unpack_micromamba(archive: bytes, folder: Path) -> None:
    if hashlib.sha256(archive).hexdigest() != MICROMAMBA_SHA256[PLATFORM]:
        raise SetupError("The download of micromamba does not match its pinned checksum.")
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        program = tar.extractfile("bin/micromamba")
        if program is None:
            raise SetupError("The download of micromamba holds no program.")
        (folder / "micromamba").write_bytes(program.read())
    (folder / "micromamba").chmod(0o755)


def micromamba() -> Path:
    folder = cache_dir() / f"micromamba-{MICROMAMBA_VERSION}"

    def fetch() -> None:
        remove(folder)
        locator = folder / "locator"
        shutil.copytree(ROOT / "scripts" / "installer", locator, copy_function=shutil.copyfile)
        locator.chmod(0o755)
        run(["npm", "ci", "--ignore-scripts"], cwd=locator)
        package = ["micromamba", MICROMAMBA_VERSION, "0", PLATFORM]
        address = run(["node", "locate.mjs", *package], cwd=locator).split()[-1]
        with urllib.request.urlopen(address, timeout=DOWNLOAD_TIMEOUT_S) as download:
            unpack_micromamba(download.read(), folder)
        remove(locator)

    step("Fetching the package installer", folder, MICROMAMBA_SHA256[PLATFORM], fetch)
    return folder / "micromamba"


def read_specs(path: Path) -> list[str]:
    """A line that starts with a platform and a colon is for that platform alone."""
    lines = (line.strip().removeprefix(f"{PLATFORM}: ") for line in path.read_text().splitlines())
    lines = (line for line in lines if ": " not in line)
    return [line.format(platform=PLATFORM) for line in lines if line and line[0] != "#"]


def _create(prefix: Path, specs: list[str]) -> list[str]:
    return [
        *(str(micromamba()), "create", "--yes", "--no-rc"),
        *("--root-prefix", str(cache_dir() / "conda"), "--prefix", str(prefix)),
        *("--override-channels", "--channel", "conda-forge", *specs),
    ]


def environment(name: str, title: str, place: Path | None = None) -> Path:
    """Installs the named set: every build as locked, or solved where the platform has no lock."""
    lock = PINS / f"{name}.{PLATFORM}.lock"
    specs = read_specs(lock if lock.exists() else PINS / f"{name}.txt")
    inputs = fingerprint(*specs)
    prefix = place or cache_dir() / "envs" / f"{name}-{inputs[:8]}"

    def install() -> None:
        # Finished downloads stay in the package cache, so starting over only links them again.
        remove(prefix)
        prefix.parent.mkdir(parents=True, exist_ok=True)
        run(_create(prefix, specs))

    return step(title, prefix, inputs, install)


def write_lock(name: str) -> None:
    """Solves the named set and records every build, without the addresses."""
    command = _create(cache_dir() / "envs" / "unused", read_specs(PINS / f"{name}.txt"))
    solved = subprocess.run([*command, "--dry-run", "--json"], capture_output=True, check=False)
    if solved.returncode != 0:
        raise SetupError((solved.stdout + solved.stderr).decode(errors="replace"))
    packages = json.loads(solved.stdout)["actions"]["LINK"]
    lines = sorted("{name}={version}={build}\n".format(**package) for package in packages)
    header = f"# Written by `npm run pin` from {name}.txt.\n"
    (PINS / f"{name}.{PLATFORM}.lock").write_text(header + "".join(lines))
