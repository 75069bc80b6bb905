"""The packages that export and test the diagrams. The site needs none: the SVGs are committed."""

from __future__ import annotations

from bootstrap.places import ROOT
from bootstrap.steps import fingerprint, run, step
from bootstrap.tools import Tools

FOLDER = ROOT / "diagrams"


def packages(tools: Tools) -> None:
    def install() -> None:
        run(["npm", "ci", "--include=dev"], env=tools.user_env, cwd=FOLDER)

    pins = fingerprint(str(tools.toolchain), FOLDER / "package-lock.json")
    step("Installing the diagrams' packages", FOLDER / "node_modules", pins, install)
