"""The trial lab's build folder and catalogue."""

import json
import shutil
import subprocess
from pathlib import Path

from ringside import checkout
from ringside.catalogue.manifest import Manifest

SOURCES = Path(__file__).parents[1] / "trial"
SECCOMP_PROFILE = checkout.ROOT / "labs/image/seccomp.json"
TRIAL = Manifest.model_validate_json((SOURCES / "lab.json").read_bytes())


def manifest(**changes) -> dict:
    return json.loads((SOURCES / "lab.json").read_text()) | changes


def of_containers(lab_id: str, *containers: dict) -> dict:
    """Only a container named `actor` follows `act`. `extra` is there for a sysctl to take."""
    lab = manifest(id=lab_id, containers=list(containers))
    extra = {"label": "Extra", "help": "", "type": "int", "min": 0, "max": 1, "default": 1}
    lab["params"]["extra"] = extra
    del lab["chart"]
    return lab


def build(toolchain: Path, build_dir: Path) -> Path:
    """Lays the folder out as set-up does for the real lab."""
    rootfs = build_dir / "image/rootfs"
    (rootfs / "scratch").mkdir(parents=True)
    (rootfs / "scratch").chmod(0o777)
    flags = ["-std=c++20", "-static", "-s", "-Wall", "-Wextra", "-Werror"]
    command = [toolchain / "bin/g++", *flags, SOURCES / "trial.cpp", "-o", rootfs / "trial"]
    subprocess.run(command, check=True)
    shutil.copy(SOURCES / "Containerfile", build_dir / "image")
    (build_dir / "image/digest").write_text("first\n")
    (build_dir / "release").mkdir()
    shutil.copy(rootfs / "trial", build_dir / "release/ringside-lab")
    return build_dir


def write_catalogue(labs_dir: Path, *labs: dict, allow_io_uring: bool = True) -> Path:
    for lab in labs or [manifest()]:
        (labs_dir / lab["id"]).mkdir(parents=True, exist_ok=True)
        (labs_dir / lab["id"] / "lab.json").write_text(json.dumps(lab))
    profile = json.loads(SECCOMP_PROFILE.read_text())
    if not allow_io_uring:
        for rule in profile["syscalls"]:
            rule["names"] = [name for name in rule["names"] if not name.startswith("io_uring")]
        profile["syscalls"] = [rule for rule in profile["syscalls"] if rule["names"]]
    (labs_dir / "image").mkdir(exist_ok=True)
    (labs_dir / "image/seccomp.json").write_text(json.dumps(profile))
    return labs_dir
