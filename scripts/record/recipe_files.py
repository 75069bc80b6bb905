"""The shell recipes that the site prints: a header of `# Key: value` lines, then the commands."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from bootstrap.places import SITE
from bootstrap.steps import SetupError

FOLDER = SITE / "src" / "recipes"


@dataclass(frozen=True)
class Recipe:
    name: str
    commands: str
    tools: tuple[str, ...] = ()
    needs_root: bool = False
    # Why no machine of ours can run it.
    not_run: str | None = None

    @property
    def as_root(self) -> bool:
        # Rootless Podman would need subordinate ids inside the recorder's namespaces.
        return self.needs_root or "podman" in self.tools


def _read(path: Path) -> Recipe:
    header, _, commands = path.read_text(encoding="utf-8").partition("\n\n")
    fields = dict(re.findall(r"^# ([\w ]+): (.+)$", header, flags=re.MULTILINE))
    return Recipe(
        name=path.stem,
        commands=commands.strip(),
        tools=tuple(fields.get("Tools", "").split()),
        needs_root="Root" in fields,
        not_run=fields.get("Not run"),
    )


def load(names: list[str] | None = None) -> list[Recipe]:
    """The named recipes, or all."""
    known = {path.stem: path for path in sorted(FOLDER.glob("*.sh"))}
    for name in names or ():
        if name not in known:
            raise SetupError(f"There is no recipe {name!r}: choose from {', '.join(known)}.")
    return [_read(known[name]) for name in names or known]
