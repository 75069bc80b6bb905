"""What rootless Podman needs from the host, and the fix for each thing that is missing."""

import os
import pwd
import re
import shutil
from pathlib import Path

# (sysctl, the value that blocks user namespaces, the fix)
NAMESPACE_SWITCHES = [
    ("user.max_user_namespaces", "0", "run `sudo sysctl user.max_user_namespaces=15000`"),
    (
        "kernel.unprivileged_userns_clone",
        "0",
        "run `sudo sysctl kernel.unprivileged_userns_clone=1`",
    ),
    (
        "kernel.apparmor_restrict_unprivileged_userns",
        "1",
        "run `sudo apt install podman`, which AppArmor exempts",
    ),
]
NAMESPACE_COMPLAINT = re.compile(r"cannot clone|user namespaces? |re-exec|uid_?map", re.IGNORECASE)
SUBORDINATE_IDS = 65536
FIRST_SUBORDINATE_ID = 100_000


def id_mapping_problem(highest_id: int) -> str | None:
    """Checked before Podman first runs, since it would keep a namespace with too few ids."""
    if os.geteuid() == 0:
        return None
    if not (shutil.which("newuidmap") and shutil.which("newgidmap")):
        return (
            "Rootless containers need newuidmap and newgidmap, which this host lacks: "
            "run `sudo apt install uidmap` (on Fedora, `sudo dnf install shadow-utils`)."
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
        f"Rootless containers need a range of subordinate ids, and {user} has too few: "
        f"run `sudo usermod --add-subuids {span} --add-subgids {span} {user}`."
    )


def namespace_problem(complaint: str) -> str | None:
    """Explains a failure of Podman, if blocked user namespaces are its cause."""
    if os.geteuid() == 0:
        return None
    blocked = "Rootless containers need user namespaces, which this host blocks"
    for name, blocking, fix in NAMESPACE_SWITCHES:
        if _read("/proc/sys/" + name.replace(".", "/")).strip() == blocking:
            return f"{blocked} with {name}={blocking}: {fix}."
    if NAMESPACE_COMPLAINT.search(complaint):
        return f"{blocked} ({complaint}): run Ringside outside any container, or install Docker."
    return None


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
