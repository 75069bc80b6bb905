"""What is built from this checkout: the lab binary, its image's contents and the site."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from bootstrap import conda
from bootstrap.places import LABS, PLATFORM, ROOT, SITE, SOURCES, build_dir
from bootstrap.steps import STAMP, SetupError, fingerprint, is_current, remove, run, sources, step
from bootstrap.tools import Tools

SITE_SETTINGS = ("BASE_PATH", "API_URL", "SITE_URL", "REPOSITORY_URL")
OWNER = "checkout"
# The same under a build folder and in the image: ringside-lab looks for it beside its own folder.
BPF_LIBRARY = "bpf/libringside-bpf.so"
BPF_SOURCES = LABS / "bpf-coroutines"
# The largest unit takes about 1 GiB, and the site may be building beside it.
BYTES_PER_COMPILER = 3 << 29


def claim_build_dir() -> None:
    """Marks this checkout's builds as its own, and frees those of checkouts that are gone."""
    build_dir().mkdir(parents=True, exist_ok=True)
    (build_dir() / OWNER).write_bytes(bytes(ROOT))
    for owner in build_dir().parent.glob(f"*/{OWNER}"):
        if not Path(os.fsdecode(owner.read_bytes())).exists():
            shutil.rmtree(owner.parent, ignore_errors=True)


def labs_inputs(tools: Tools, target: str = "ringside-lab") -> str:
    """The same wherever the sources are, so that an installed package can reuse a build."""
    version = json.loads((ROOT / "package.json").read_bytes())["version"]
    code = sources(
        LABS, skip=["image", "exercises", *(["tests"] if target == "ringside-lab" else [])]
    )
    return fingerprint(str(tools.toolchain), version, *code, within=LABS)


def _compiler(tools: Tools) -> Path:
    # From the full name CMake finds the toolchain's own ar. The host may have none.
    return next(tools.toolchain.glob("bin/*-conda-linux-gnu-g++"))


def _cmake_options(tools: Tools, **more: str | Path) -> list[str]:
    options = {
        "CMAKE_CXX_COMPILER": _compiler(tools),
        "CMAKE_PREFIX_PATH": tools.toolchain,
        # It would look for libraries beside every folder on PATH, and in ~/.cmake.
        "CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH": "OFF",
        "CMAKE_FIND_USE_PACKAGE_REGISTRY": "OFF",
        **more,
    }
    return ["-GNinja", *(f"-D{name}={value}" for name, value in options.items())]


def _compile(tools: Tools, tree: Path, target: str) -> None:
    memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    jobs = str(max(1, min(len(os.sched_getaffinity(0)), memory_bytes // BYTES_PER_COMPILER)))
    run(["cmake", "--build", tree, "--target", target, "--parallel", jobs], env=tools.env)


def labs(tools: Tools, *, variant: str = "release", target: str = "ringside-lab") -> Path:
    """Builds a CMake target. Ninja recompiles only what a change touches."""
    tree = build_dir() / variant
    configured = build_dir() / "stamps" / variant
    built = configured / target
    options = _cmake_options(tools, RINGSIDE_SANITIZE="ON" if variant == "sanitize" else "OFF")

    def configure() -> None:
        claim_build_dir()
        remove(tree)
        remove(configured)
        run(["cmake", "-S", LABS, "-B", tree, *options], env=tools.env)
        configured.mkdir(parents=True)

    def compile_target() -> None:
        _compile(tools, tree, target)
        built.mkdir(exist_ok=True)

    if not (tree / "build.ninja").exists():
        remove(configured)
    if not (tree / target).exists():
        remove(built)
    step(f"Configuring the labs ({variant})", configured, fingerprint(*options), configure)
    step(f"Compiling {target} ({variant})", built, labs_inputs(tools, target), compile_target)
    return tree / target


def bpf_clang() -> Path:
    return conda.environment("bpf", "Installing Clang for the eBPF lab") / "bin" / "clang-22"


def _bpf_inputs(tools: Tools) -> str:
    code = [path for part in ("program", "lowering") for path in sources(BPF_SOURCES / part)]
    shared = [LABS / "src/base/error.hpp", LABS / "src/base/fd.hpp"]
    pins = [path.read_text() for path in sorted(conda.PINS.glob("bpf.*"))]
    return fingerprint(str(tools.toolchain), *pins, *code, *shared, within=LABS)


def bpf(tools: Tools) -> None:
    """Builds the part of bpf-coroutines that needs Clang. Off x86-64 the lab says why it cannot."""
    if PLATFORM != "linux-64":
        return
    tree = build_dir() / "bpf"

    def build() -> None:
        options = _cmake_options(
            tools,
            CLANG=bpf_clang(),
            CLANG_HOST_FLAGS=";".join(tools.clang_flags()),
            PYTHON=tools.toolchain / "bin" / "python",
        )
        claim_build_dir()
        remove(tree)
        run(["cmake", "-S", BPF_SOURCES / "program", "-B", tree, *options], env=tools.env)
        _compile(tools, tree, "all")

    step("Compiling the eBPF lab", tree, _bpf_inputs(tools), build)


def drop_outdated_bpf(tools: Tools) -> None:
    """While that lab is off nothing rebuilds its library, which must match ringside-lab."""
    tree = build_dir() / "bpf"
    if (tree / STAMP).exists() and not is_current(tree, _bpf_inputs(tools)):
        remove(tree)


def libraries(tools: Tools, binary: Path) -> dict[str, Path]:
    """What the binary loads, by its place in the image. All of it is the toolchain's."""
    sysroot = next(tools.toolchain.glob("*-conda-linux-gnu/sysroot"))
    loader = next(sysroot.glob("lib*/ld-linux-*.so.*"))
    search = f"{sysroot / 'lib64'}:{tools.toolchain / 'lib'}"
    command = [str(loader), "--library-path", search, "--list", str(binary)]
    listing = subprocess.run(command, capture_output=True, text=True, env={}, check=False)
    if listing.returncode != 0:
        raise SetupError(f"Could not list the libraries of {binary}: {listing.stderr}")
    found = re.findall(r"^\s*(\S+) => (.+) \(0x", listing.stdout, flags=re.MULTILINE)
    # The loader is named by an absolute path, and looks for all the others in /lib64.
    return {name[1:] if name[0] == "/" else f"lib64/{name}": Path(path) for name, path in found}


def image_context(tools: Tools, binary: Path) -> None:
    """Stages the image's files. The backend builds the image when `digest` is new to its engine."""
    folder = build_dir() / "image"
    recipe = LABS / "image" / "Containerfile"
    ours = {"bin/ringside-lab": binary}
    # It stays while its lab is off, so that the image does not change with the setting.
    library = build_dir() / BPF_LIBRARY
    if library.exists() and is_current(library.parent, _bpf_inputs(tools)):
        ours[BPF_LIBRARY] = library
    digest = fingerprint(str(tools.toolchain), recipe, *ours.values())

    def stage() -> None:
        remove(folder)
        for place, source in {**libraries(tools, binary), **ours}.items():
            target = folder / "rootfs" / place
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
            # The container's user is not the owner, whatever the umask here.
            target.chmod(0o755)
            target.parent.chmod(0o755)
        # Docker gives a volume the mode of the folder that it covers.
        (folder / "rootfs/scratch").mkdir()
        (folder / "rootfs/scratch").chmod(0o777)
        (folder / "rootfs").chmod(0o755)
        shutil.copyfile(recipe, folder / recipe.name)
        (folder / "digest").write_text(digest)

    step("Staging the lab image", folder, digest, stage)


def whole_image(tools: Tools) -> None:
    """The image with every lab in it, those that are off by default too."""
    bpf(tools)
    image_context(tools, labs(tools))


def site_packages(tools: Tools, *, checks: bool) -> None:
    folder = SITE / "node_modules"
    pins = fingerprint(str(tools.toolchain), SITE / "package-lock.json")
    checks = checks or is_current(folder, f"{pins} checks")

    def install() -> None:
        # npm leaves .npmrc out of a package.
        quiet = ["--no-audit", "--no-fund"]
        wanted = "--include=dev" if checks else "--omit=dev"
        run(["npm", "ci", wanted, *quiet], env=tools.user_env, cwd=SITE)

    step("Installing the site's packages", folder, f"{pins} checks" if checks else pins, install)


def site(tools: Tools, dist: Path = SITE / "dist") -> Path:
    # The pages include manifests, regions of the labs' sources, and diagrams.
    inputs = fingerprint(
        *(tools.env.get(f"RINGSIDE_{name}", "") for name in SITE_SETTINGS),
        *sources(SITE, skip=["node_modules", "dist", "tests", "test-results", "playwright-report"]),
        *sources(LABS, skip=["tests"]),
        *sources(SOURCES / "diagrams", skip=["node_modules", "src", "tests"]),
        within=SOURCES,
    )

    def build() -> None:
        site_packages(tools, checks=False)
        run(["npm", "run", "build", "--", "--outDir", dist], env=tools.env, cwd=SITE)

    return step("Building the site", dist, inputs, build)
