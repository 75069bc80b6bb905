"""The seccomp profile in plain OCI form, which is all that a kubelet's runtime reads."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ringside.runner.base import RunnerFault
from ringside.runner.engine.seccomp import widened

# Under the kubelet's own folder of profiles.
FOLDER = "ringside"
NAME_CHARS = 16
PROFILE_KEYS = {"defaultAction", "defaultErrnoRet", "architectures", "flags", "syscalls"}
RULE_KEYS = {"names", "action", "errnoRet", "args"}


@dataclass(frozen=True)
class OciProfile:
    """A seccomp profile as a file for the nodes."""

    text: str

    @property
    def name(self) -> str:
        """From its content, so that a node has this very profile or none, and never an old one."""
        return f"{hashlib.sha256(self.text.encode()).hexdigest()[:NAME_CHARS]}.json"


def oci_profile(source: Path, extra_syscalls: Sequence[str]) -> OciProfile:
    try:
        profile = json.loads(widened(source.read_bytes(), extra_syscalls))
    except OSError as error:
        raise RunnerFault(f"{source}: {error.strerror}") from None
    except ValueError:
        raise RunnerFault(f"{source} is not JSON.") from None
    rules = [{k: v for k, v in rule.items() if k != "comment"} for rule in profile["syscalls"]]
    # containerd drops the engines' `includes` and `excludes` in silence, and keeps their rule.
    foreign = profile.keys() - PROFILE_KEYS | {key for rule in rules for key in rule} - RULE_KEYS
    if foreign:
        raise RunnerFault(f"{source} has {', '.join(sorted(foreign))}, which Kubernetes ignores.")
    return OciProfile(json.dumps({**profile, "syscalls": rules}) + "\n")
