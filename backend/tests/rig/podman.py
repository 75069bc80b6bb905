"""The toolchain's Podman as a private service, and clearing up after it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from record import as_user
from rig.enclosure import Daemon, enclosed
from ringside.runner.engine.toolchain_podman import toolchain_podman

# It resolves the names of containers. The toolchain has none, so this is the distribution's.
RESOLVERS = [Path(top, "podman/aardvark-dns") for top in ("/usr/lib", "/usr/libexec")]

SERVICE_CONF = """\
[engine]
helper_binaries_dir = [{helpers}]
cgroup_manager = "cgroupfs"
events_logger = "file"

[network]
# The default, as a distribution has it. Published ports need its rules.
firewall_driver = ""
"""


def why_no_service(*, rootless: bool = False) -> str | None:
    if os.geteuid() != 0:
        return "a private Podman service needs root"
    if not any(path.exists() for path in RESOLVERS):
        return "aardvark-dns is not installed"
    if rootless and not shutil.which("newuidmap"):
        return "uidmap is not installed"
    return None


@contextmanager
def podman_service(toolchain: Path, *, rootless: bool = False) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory(prefix="ringside-podman-") as name:
        folder = Path(name)
        engine, socket = toolchain_podman(toolchain, folder), folder / "socket"
        helpers = [toolchain / "lib/podman", *(path.parent for path in RESOLVERS)]
        overrides = folder / "service.conf"
        overrides.write_text(SERVICE_CONF.format(helpers=", ".join(f'"{h}"' for h in helpers)))
        (folder / ".config/containers").mkdir(parents=True)
        (folder / ".config/containers/policy.json").symlink_to(
            toolchain / "etc/containers/policy.json"
        )
        environment = {
            **engine.environment,
            "CONTAINERS_CONF_OVERRIDE": str(overrides),
            "HOME": name,
            "XDG_RUNTIME_DIR": str(folder / "podman/overlay/run"),
        }
        command = [engine.program, "system", "service", "--time=0", f"unix://{socket}"]
        if rootless:
            subprocess.run(["chown", "-Rh", f"{as_user.UID}:{as_user.UID}", folder], check=True)
            launcher = list(as_user.launcher([toolchain]))
            command = [*launcher, *command]
        with enclosed(command, socket, environment, rootless=rootless) as daemon:
            yield daemon


def release_cache(cache_dir: Path) -> None:
    """Ends the process that holds a rootless namespace open, and unmounts root's storage."""
    as_user.end_pause_process(cache_dir)
    if os.geteuid() == 0:
        subprocess.run(
            ["umount", cache_dir / "podman/overlay/storage/overlay"], capture_output=True
        )
