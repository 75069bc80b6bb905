"""Stages the image that compiles readers' code: g++, and only what it needs for one C++ file."""

from __future__ import annotations

import shutil
from pathlib import Path

from bootstrap.builds import libraries
from bootstrap.places import LABS, build_dir
from bootstrap.steps import fingerprint, remove, run, step
from bootstrap.tools import Tools

GCC = "lib/gcc/*/*"
SYSROOT = "*-conda-linux-gnu/sysroot"
# These are patterns within the toolchain. GCC's `specs` file is left out: it names this cache.
PROGRAMS = [
    "bin/g++",
    "libexec/gcc/*/*/cc1plus",
    "libexec/gcc/*/*/collect2",
    "libexec/gcc/*/*/liblto_plugin.so",
    "*-conda-linux-gnu/bin/as",
    "*-conda-linux-gnu/bin/ld",
]
FILES = [
    "include/liburing*",
    *(f"lib/lib{name}.so" for name in ("uring", "stdc++", "gcc_s")),
    "lib/libgcc_s.so.1",
    *(f"{GCC}/{name}" for name in ("include", "include-fixed", "crt*S.o", "libgcc.a")),
    f"{SYSROOT}/usr/include",
    *(f"{SYSROOT}/usr/lib64/{name}" for name in ("*crt?.o", "lib[cm].so", "libc_nonshared.a")),
    *(f"{SYSROOT}/lib64/{name}.so.*" for name in ("libc", "libm", "libmvec", "libdl")),
    f"{SYSROOT}/lib*/ld-linux-*.so.*",
]


def _copy(source: Path, target: Path) -> None:
    """Follows links. The container's user is not the owner, whatever the umask here."""
    if not target.parent.exists():
        target.parent.mkdir(parents=True)
    if source.is_dir():
        for child in source.iterdir():
            _copy(child, target / child.name)
    else:
        shutil.copyfile(source, target)
        target.chmod(0o755)


def stage(tools: Tools) -> None:
    """The backend builds the image when an exercise first needs it."""
    folder, toolchain = build_dir() / "compiler", tools.toolchain
    root = folder / "rootfs"
    recipe, driver = LABS / "image/compiler.Containerfile", LABS / "image/compile.cpp"
    header = LABS / "exercises/exercise.hpp"
    digest = fingerprint(
        str(toolchain), Path(__file__).read_text(), recipe, driver, header, within=LABS
    )

    def make() -> None:
        remove(folder)
        (root / "bin").mkdir(parents=True)
        program = root / "bin/compile"
        run([toolchain / "bin/g++", "-s", "-Wl,--as-needed", driver, "-o", program], env=tools.env)
        program.chmod(0o755)
        programs = [path for pattern in PROGRAMS for path in toolchain.glob(pattern)]
        files = [path for pattern in FILES for path in toolchain.glob(pattern)]
        places = {f"toolchain/{path.relative_to(toolchain)}": path for path in programs + files}
        for each in [program, *programs]:
            places.update(libraries(tools, each))
        for place, source in {**places, "exercise/exercise.hpp": header}.items():
            _copy(source, root / place)
        (root / "tmp").mkdir()
        # GCC finds lib64 by way of lib/../lib64.
        (next(root.glob(f"toolchain/{SYSROOT}")) / "usr/lib").mkdir()
        for each in [root, *root.rglob("*/")]:
            each.chmod(0o755)
        (root / "tmp").chmod(0o777)
        shutil.copyfile(recipe, folder / "Containerfile")
        (folder / "digest").write_text(digest)

    step("Staging the compiler's image", folder, digest, make)
