"""The toolchain's Podman, for hosts with no engine of their own.

Its configuration, images and locks are in the cache folder, apart from any other Podman's.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from ringside.errors import HostProblem
from ringside.runner.engine.client import Engine

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")

CONTAINERS_CONF = """\
[engine]
runtime = "runc"
cgroup_manager = {cgroup_manager}
conmon_path = [{conmon}]
helper_binaries_dir = [{helpers}, {programs}]
tmp_dir = {tmp_dir}
image_copy_tmp_dir = {runtime}
lock_type = "file"
events_logger = "none"
hooks_dir = []

[engine.runtimes]
runc = [{runc}]

[network]
network_config_dir = {networks}
# Its only networks are internal, so they need no firewall rules, and the host no firewall tools.
firewall_driver = "none"
# For a rootless bridge. The toolchain has this helper on every platform.
default_rootless_network_cmd = "slirp4netns"
"""

STORAGE_CONF = """\
[storage]
driver = {driver}
graphroot = {graphroot}
rootless_storage_path = {graphroot}
runroot = {runroot}
"""


def toolchain_podman(toolchain: Path, cache_dir: Path, driver: str = "overlay") -> Engine:
    home = cache_dir / "podman" / driver
    try:
        runtime = _runtime_folder(home)
        _write(
            home / "containers.conf",
            CONTAINERS_CONF,
            cgroup_manager=_cgroup_manager(),
            conmon=toolchain / "bin/conmon",
            runc=toolchain / "bin/runc",
            helpers=toolchain / "lib/podman",
            programs=toolchain / "bin",
            runtime=runtime,
            tmp_dir=runtime / "libpod",
            networks=home / "networks",
        )
        _write(
            home / "storage.conf",
            STORAGE_CONF,
            driver=driver,
            graphroot=home / "storage",
            runroot=runtime / "storage",
        )
        _write(home / "registries.conf", "")
    except OSError as error:
        raise HostProblem(
            f"Ringside cannot write to {home} ({error.strerror}): "
            "set RINGSIDE_CACHE_DIR to a folder that you can write."
        ) from None
    environment = {
        "CONTAINERS_CONF": str(home / "containers.conf"),
        "CONTAINERS_STORAGE_CONF": str(home / "storage.conf"),
        "CONTAINERS_REGISTRIES_CONF": str(home / "registries.conf"),
    }
    # A login session's folder is kept: Podman finds systemd there, and with it the cgroups.
    if not _has_session():
        environment["XDG_RUNTIME_DIR"] = str(runtime)
    return Engine(
        kind="podman",
        title="Ringside's own Podman",
        program=str(toolchain / "bin/podman"),
        environment=environment,
        build_flags=(f"--signature-policy={toolchain / 'etc/containers/policy.json'}",),
        own=True,
    )


def _cgroup_manager() -> str:
    """This build never chooses systemd by itself, and only systemd gives a user cgroups.

    Where the user has no session, Podman goes back to cgroupfs, and its `info` says so.
    """
    booted = Path("/run/systemd/system").is_dir()
    unified = Path("/sys/fs/cgroup/cgroup.controllers").exists()
    return "systemd" if booted and unified else "cgroupfs"


def _has_session() -> bool:
    try:
        return os.stat(os.environ["XDG_RUNTIME_DIR"]).st_uid == os.geteuid()
    except (KeyError, OSError):
        return False


def _runtime_folder(home: Path) -> Path:
    """Podman needs the same path every time, and an empty folder after a reboot."""
    runtime, marker = home / "run", home / "boot_id"
    boot_id = BOOT_ID.read_text()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if marker.exists() and marker.read_text() != boot_id:
        shutil.rmtree(runtime, ignore_errors=True)
    runtime.mkdir(mode=0o700, exist_ok=True)
    # Outside a session the pause process's id goes here. Podman makes the folder only if it finds
    # no container from an earlier session to join.
    (runtime / "libpod/tmp").mkdir(mode=0o700, parents=True, exist_ok=True)
    _write(marker, boot_id)
    return runtime


def _write(path: Path, template: str, **values: Path | str) -> None:
    """Replaces the file in one step, as another Ringside may be reading it."""
    # A JSON string is also a TOML string.
    quoted = {name: json.dumps(str(value), ensure_ascii=False) for name, value in values.items()}
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(template.format_map(quoted))
    os.replace(file.name, path)
