"""`npm run record -- recipes`: runs the site's shell recipes, and stores what they print."""

from __future__ import annotations

import json
import os
import platform
import re
from datetime import datetime, timezone

from bootstrap.places import ROOT, cache_dir
from bootstrap.steps import SetupError, say
from record import recipe_files, recipe_shell
from record.recipe_files import Recipe

RECORDED = recipe_files.FOLDER / "recorded"


def path_of_this_machine(output: str) -> str | None:
    folders = "|".join(re.escape(str(folder)) for folder in (ROOT, cache_dir()))
    found = re.search(rf"(?<![\w.])({folders}|/(home|root|tmp)/)\S*", output)
    return found[0] if found else None


def _store(recipe: Recipe, output: str) -> None:
    if path := path_of_this_machine(output):
        raise SetupError(f"The recipe {recipe.name} prints {path}, a path of this machine.")
    recording = {
        # The site compares these with the recipe's file, and refuses output that is stale.
        "commands": recipe.commands,
        "date": datetime.now(timezone.utc).date().isoformat(),
        "kernel": platform.release(),
        "cpus": len(os.sched_getaffinity(0)),
        "as_root": recipe.as_root,
        "output": output,
    }
    text = json.dumps(recording, indent=2, ensure_ascii=False)
    (RECORDED / f"{recipe.name}.json").write_text(f"{text}\n", encoding="utf-8")


def record(args: list[str]) -> None:
    """Records the named recipes, or all. One that fails keeps its last recording."""
    recipes = [recipe for recipe in recipe_files.load(args) if not recipe.not_run]
    for recipe in recipes:
        if reason := recipe_shell.why_unavailable(recipe):
            raise SetupError(f"The recipe {recipe.name} cannot be recorded: {reason}.")
    RECORDED.mkdir(exist_ok=True)
    with recipe_shell.shell() as shell:
        for recipe in recipes:
            say(f"Recording the recipe {recipe.name}")
            _store(recipe, shell.run(recipe))
