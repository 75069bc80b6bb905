"""Where a file of the backend's own container lies on the engine's host."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from ringside.runner.base import RunnerFault
from ringside.runner.engine.client import Engine, EngineError

MOUNTINFO = Path("/proc/self/mountinfo")
# Both engines mount /etc/hostname from a folder that is named after the container.
HOSTNAME_MOUNT = re.compile(r"/([0-9a-f]{64})/(?:userdata/)?hostname /etc/hostname ")


async def path_on_host(engine: Engine, path: Path) -> Path:
    container_id = own_id()
    if container_id is None:
        return path
    try:
        text = await engine.call("container", "inspect", "--format={{json .Mounts}}", container_id)
    except EngineError as error:
        if "no such" not in error.complaint.lower():
            raise
        raise RunnerFault(
            "Ringside's own container is another engine's, so it cannot share its seccomp profile"
        ) from None
    sources = {Path(mount["Destination"]): Path(mount["Source"]) for mount in json.loads(text)}
    return through_mounts(path, sources)


def own_id() -> str | None:
    """None outside a container."""
    match = HOSTNAME_MOUNT.search(MOUNTINFO.read_text(errors="replace"))
    return match[1] if match else None


def through_mounts(path: Path, sources: Mapping[Path, Path]) -> Path:
    """`sources` has the host's path for each mount point. The innermost mount counts."""
    for parent in path.parents:
        if parent in sources:
            return sources[parent] / path.relative_to(parent)
    raise RunnerFault(f"it cannot read {path.parent}, which is on no volume")
