"""The steps of the Containerfile. Each runs the usual set-up, and keeps what the image needs."""

import os
import shutil
import sys
from pathlib import Path

from bootstrap import builds, compiler_image, conda, tools
from bootstrap.places import LABS, ROOT, SITE, build_dir, cache_dir
from bootstrap.steps import SetupError, remove, run

HOME = Path("/opt/ringside")
# What only a compiler, an installer or a reader of manuals would open.
UNUSED = ["include", "man", "share/doc", "share/man", "lib/python3.*/ensurepip"]
OFF = ("", "0", "false", "no", "off")


def runtime() -> None:
    """Installs the toolchain for the later steps, and beside it what the backend runs on."""
    using = tools.install(checks=False)
    prefix = conda.environment("runtime", "Installing the runtime", HOME / "runtime")
    sync: list[str | Path] = ["uv", "--cache-dir", cache_dir() / "uv", "pip", "sync"]
    sync += ["--require-hashes", "--compile-bytecode", "--python", prefix / "bin/python"]
    run([*sync, ROOT / "backend/requirements.txt"], env=using.user_env)
    shutil.copy(using.toolchain / "bin/podman-remote", prefix / "bin/podman")
    for path in [path for pattern in UNUSED for path in prefix.glob(pattern)]:
        remove(path)
    # The downloads would double the size of this layer.
    remove(cache_dir() / "conda")
    remove(cache_dir() / "uv")


def labs() -> None:
    using = tools.install(checks=False)
    # The backend reads the setting at its start, and refuses a value that is neither on nor off.
    if os.environ.get("RINGSIDE_ENABLE_BPF", "").strip().lower() not in OFF:
        builds.bpf(using)
    builds.image_context(using, builds.labs(using))
    compiler_image.stage(using)
    for image in ("image", "compiler"):
        shutil.copytree(build_dir() / image, HOME / "build" / image)
    shutil.copytree(LABS / "exercises", HOME / "labs/exercises")
    for path in [LABS / "columns.json", *LABS.glob("*/lab.json"), *LABS.glob("image/*.json")]:
        target = HOME / path.relative_to(ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


def site_packages() -> None:
    builds.site_packages(tools.install(checks=False), checks=False)
    remove(Path.home() / ".npm")


def site() -> None:
    builds.site(tools.install(checks=False))
    shutil.copytree(SITE / "dist", HOME / "site/dist")


STEPS = {"runtime": runtime, "labs": labs, "site-packages": site_packages, "site": site}

if __name__ == "__main__":
    try:
        STEPS[sys.argv[1]]()
    except SetupError as error:
        sys.exit(str(error))
