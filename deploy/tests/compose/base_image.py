"""A base image made on this machine, for hosts that can reach package mirrors but no images."""

import io
import os
import re
import shutil
import ssl
import subprocess
import tarfile
from pathlib import Path

from bootstrap.places import ROOT, build_dir, cache_dir
from bootstrap.steps import remove, run, step
from rig.enclosure import SYSTEM_PATH

SUITE = "trixie"
NAME = "localhost/ringside-test-base:1"
CERTIFICATES = "/etc/ssl/host-certificates.pem"
TRUST_VARIABLES = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "MAMBA_SSL_VERIFY"]
MIRROR_VARIABLE = re.compile(r"npm_config_registry|uv_(default_index|index_url)", re.IGNORECASE)
APT_SETTINGS = ["Acquire::Check-Date", "Acquire::Check-Valid-Until", "Acquire::http::Proxy"]


def why_unavailable() -> str | None:
    return None if shutil.which("debootstrap", path=SYSTEM_PATH) else "debootstrap is not installed"


def debian() -> Path:
    """The smallest Debian, as an archive in the cache folder."""
    folder = cache_dir() / f"debian-{SUITE}"

    def bootstrap() -> None:
        remove(folder)
        folder.mkdir(parents=True)
        root = folder / "root"
        # In a mount namespace, so that an interrupted run leaves no /proc under the cache.
        command = ["unshare", "--mount", "debootstrap", "--variant=minbase", SUITE, root]
        run(command, env={**os.environ, "PATH": SYSTEM_PATH})
        unused = ["dev/*", "usr/share/doc/*", "usr/share/locale/*", "var/cache/apt/archives/*.deb"]
        excluded = [f"--exclude=./{pattern}" for pattern in unused]
        run(["tar", "--create", "--file", folder / "root.tar", *excluded, "-C", root, "."])
        remove(root)

    return step("Making a Debian base image", folder, SUITE, bootstrap) / "root.tar"


def write(archive: Path, *, seeded: bool) -> dict[str, str]:
    """Writes the image's files, and returns its variables."""
    variables = {
        name: value for name, value in os.environ.items() if MIRROR_VARIABLE.fullmatch(name)
    }
    shutil.copyfile(debian(), archive)
    with tarfile.open(archive, "a") as tar:
        # As in Debian's own image.
        _add(tar, "/etc/dpkg/dpkg.cfg.d/no-sync", b"force-unsafe-io\n")
        apt = subprocess.run(["apt-config", "dump", *APT_SETTINGS], capture_output=True)
        _add(tar, "/etc/apt/apt.conf.d/host", apt.stdout)
        if trusted := ssl.get_default_verify_paths().cafile:
            _add(tar, CERTIFICATES, Path(trusted).read_bytes())
            variables |= dict.fromkeys(TRUST_VARIABLES, CERTIFICATES)
        if seeded and (build_dir() / "release/ringside-lab").exists():
            variables |= _seed(tar)
    return variables


def _add(tar: tarfile.TarFile, path: str, content: bytes) -> None:
    entry = tarfile.TarInfo(f".{path}")
    entry.size = len(content)
    tar.addfile(entry, io.BytesIO(content))


def _seed(tar: tarfile.TarFile) -> dict[str, str]:
    """Adds this checkout's compiled lab, with the stamps that say what it was compiled from.

    Set-up hashes sources by path and content. Given the host's paths, it skips the compile only if
    the Containerfile has copied in the very same sources, and otherwise it compiles as usual.
    """
    for name in ("stamps/release", "release/build.ninja", "release/ringside-lab"):
        tar.add(build_dir() / name, f".{build_dir() / name}")
    tar.add(ROOT, f".{ROOT}", recursive=False)
    link = tarfile.TarInfo("./src")
    link.type, link.linkname = tarfile.SYMTYPE, str(ROOT)
    if Path("/src") != ROOT:
        tar.addfile(link)
    return {"RINGSIDE_CACHE_DIR": str(cache_dir())}
