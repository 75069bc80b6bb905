"""What rootless Podman needs from the host, and the fix for each thing that is missing."""

import os
import pwd
import re
import shutil
from pathlib import Path

# (sysctl, the value that blocks user namespaces, one that allows them)
NAMESPACE_SWITCHES = [
    ("user.max_user_namespaces", "0", "15000"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
]
# On by default from Ubuntu 24.04, which exempts /usr/bin/podman.
APPARMOR_SWITCH = "kernel.apparmor_restrict_unprivileged_userns"
NAMESPACE_COMPLAINT = re.compile(r"cannot clone|user namespaces? |re-?exec|uid_?map", re.IGNORECASE)
TUN = "/dev/net/tun"
SUBORDINATE_IDS = 65536
FIRST_SUBORDINATE_ID = 100_000


def id_mapping_problem(highest_id: int) -> tuple[str, str] | None:
    """The cause and the fix. Asked before Podman first runs, which would keep too few ids."""
    if os.geteuid() == 0:
        return None
    if not (shutil.which("newuidmap") and shutil.which("newgidmap")):
        return (
            "rootless containers need newuidmap and newgidmap, which this host lacks",
            "run `sudo apt install uidmap` (on Fedora, `sudo dnf install shadow-utils`)",
        )
    if re.search(r"^subid:\s*(?!files)\S", _read("/etc/nsswitch.conf"), re.MULTILINE):
        return None  # A directory service holds the ranges, and only Podman can ask it.
    user = _user_name()
    tables = [_ranges("/etc/subuid"), _ranges("/etc/subgid")]
    owners = (user, str(os.geteuid()))
    if all(sum(n for owner, _, n in table if owner in owners) >= highest_id for table in tables):
        return None
    first = max([FIRST_SUBORDINATE_ID] + [start + n for table in tables for _, start, n in table])
    span = f"{first}-{first + SUBORDINATE_IDS - 1}"
    return (
        f"rootless containers need a range of subordinate ids, and {user} has too few",
        f"run `sudo usermod --add-subuids {span} --add-subgids {span} {user}`",
    )


def namespace_fix(complaint: str, *, own: bool, host_has_podman: bool) -> str | None:
    """For a Podman, our `own` or the host's, that complains of its user namespace."""
    if os.geteuid() == 0 or not NAMESPACE_COMPLAINT.search(complaint):
        return None
    for name, blocking, allowing in NAMESPACE_SWITCHES:
        if _sysctl(name) == blocking:
            return (
                f"this host has turned user namespaces off, so run `sudo sysctl {name}={allowing}`"
            )
    if own and _sysctl(APPARMOR_SWITCH) == "1":
        action = "repair that one" if host_has_podman else "run `sudo apt install podman`"
        return f"AppArmor gives user namespaces only to the distribution's Podman, so {action}"
    return "it needs user namespaces, so run Ringside outside any container, or install Docker"


def tun_problem() -> str | None:
    """Why pasta and slirp4netns cannot work. Every network of a rootless Podman needs one."""
    try:
        os.close(os.open(TUN, os.O_RDWR))
    except OSError as error:
        fix = f"chmod 666 {TUN}" if isinstance(error, PermissionError) else "modprobe tun"
        cause = f"a rootless container's network needs {TUN} ({error.strerror})"
        return f"{cause}: run `sudo {fix}`"
    return None


def _sysctl(name: str) -> str:
    return _read("/proc/sys/" + name.replace(".", "/")).strip()


def _ranges(path: str) -> list[tuple[str, int, int]]:
    entries = re.findall(r"^([^:#\s]+):(\d+):(\d+)\s*$", _read(path), re.MULTILINE)
    return [(owner, int(start), int(count)) for owner, start, count in entries]


def _user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""
