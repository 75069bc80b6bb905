"""The images of the lab and the compiler: built from a staged context, and tagged by its digest."""

import asyncio
import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ringside.errors import HostProblem
from ringside.runner.engine.client import Engine, EngineError

log = logging.getLogger(__name__)

BUILD_TIMEOUT_S = 600
TAG_CHARS = 32


@dataclass(frozen=True)
class Image:
    kind: Literal["lab", "compiler"]
    context: Path
    repository: str
    tag: str


def staged_image(
    build_dir: Path | None, installation_id: str, kind: Literal["lab", "compiler"] = "lab"
) -> Image:
    missing = HostProblem("The labs have not been built: start Ringside with `npm start`.")
    if build_dir is None:
        raise missing
    context = build_dir / ("image" if kind == "lab" else kind)
    try:
        digest = re.sub(r"[^A-Za-z0-9]", "", (context / "digest").read_text())
    except OSError:
        raise missing from None
    if not digest:
        raise missing
    # A repository each, so that no installation drops an image that another one runs.
    return Image(kind, context, f"localhost/ringside-{kind}-{installation_id}", digest[:TAG_CHARS])


async def ensure_image(engine: Engine, image: Image, *, drop_outdated: bool) -> str:
    """Returns the image's id. It builds only if the tag is missing."""
    ids = await _ids_by_tag(engine, image)
    if image.tag not in ids:
        log.info("Building the %s image with %s.", image.kind, engine.title)
        await engine.call(
            "build",
            "--quiet",
            "--force-rm",
            *engine.build_flags,
            f"--file={image.context / 'Containerfile'}",
            f"--tag={image.repository}:{image.tag}",
            str(image.context),
            timeout_s=BUILD_TIMEOUT_S,
        )
        ids = await _ids_by_tag(engine, image)
    if drop_outdated:
        for tag in ids.keys() - {image.tag}:
            try:
                await engine.call("rmi", f"{image.repository}:{tag}")
            except EngineError as error:
                log.warning("Could not drop an outdated %s image: %s", image.kind, error.complaint)
    return ids[image.tag]


class CompilerImage:
    """It is built when it is first wanted, so that no start waits for it."""

    def __init__(self, engine: Engine, image: Image) -> None:
        self._engine = engine
        self._image = image
        self._finding: asyncio.Task[str] | None = None

    async def id(self) -> str:
        """The engine is asked each time, since pruning removes an image that no container uses."""
        if self._finding is None or self._finding.done():
            finding = ensure_image(self._engine, self._image, drop_outdated=True)
            self._finding = asyncio.create_task(finding)
        return await asyncio.shield(self._finding)


async def _ids_by_tag(engine: Engine, image: Image) -> dict[str, str]:
    listing = await engine.call(
        "images", "--no-trunc", "--format={{.Repository}} {{.Tag}} {{.ID}}", image.repository
    )
    # Podman lists every name of a matching image, other repositories included.
    rows = (line.split() for line in listing.splitlines())
    return {tag: image_id for name, tag, image_id in rows if name == image.repository}
