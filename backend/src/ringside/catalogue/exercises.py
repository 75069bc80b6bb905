"""The exercises in which a reader writes code, as docs/exercises.md describes them."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from ringside.catalogue.comparison import ECHO, comparison_manifest
from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import (
    Column,
    Estimates,
    ExtraPermissions,
    Limits,
    Manifest,
    ManifestModel,
    Params,
    Requirements,
    Slug,
    TextRule,
)
from ringside.errors import Refusal, StartError, clip, first_fault

type Action = Literal["check", "race"]

FOLDER = "exercises"
# What an exercise's run has as its `lab`.
LAB = "exercise"
MAX_SOURCE_BYTES = 64 * 1024
LIMITS = Limits(memory_mib=768, pids=64, nofile=4096)
# For the process that starts the reader's program, and ends it.
KEEPER_SYSCALLS = ["getpgid", "signalfd4"]
CHECK_S, RACE_S = 6, 14
RIVALS = ("epoll", "uring")
RACE: Params = {"conns": 64, "payload_bytes": 64, "duration_s": 2}
CASE_COLUMNS = [
    Column(key="name", label="Case passed", type="text"),
    Column(key="does", label="What happens", type="text"),
]


class Exercise(ManifestModel):
    """A folder's `exercise.json`."""

    id: Slug
    order: int
    title: str
    page: str
    task: str
    # The id of the fault that the starter has. A free exercise's has none.
    starter_fault: str | None
    # With none named, those that every server must pass.
    cases: list[Slug] = Field(default=[])
    can_race: bool = True
    hints: list[str] = Field(min_length=1)
    explanation: str

    @property
    def case_options(self) -> list[str]:
        return [f"--case={case}" for case in self.cases]


class Exercises:
    """Every exercise in a labs folder, in the tutorial's order."""

    def __init__(self, labs_dir: Path) -> None:
        self.folder = labs_dir / FOLDER
        found = map(_load, self.folder.glob("*/exercise.json"))
        self.by_id = {each.id: each for each in sorted(found, key=lambda each: each.order)}

    def find(self, name: str) -> Exercise:
        if name not in self.by_id:
            message = f'There is no exercise "{clip(name)}". They are {", ".join(self.by_id)}.'
            raise Refusal(404, "unknown_exercise", message)
        return self.by_id[name]

    def starter(self, exercise: Exercise) -> str:
        return (self.folder / exercise.id / "starter.cpp").read_text(encoding="utf-8")


def _load(path: Path) -> Exercise:
    try:
        exercise = Exercise.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise StartError(f"{path}: {first_fault(error)}") from None
    if exercise.id != path.parent.name or not path.with_name("starter.cpp").is_file():
        raise StartError(f"{path}: its folder must be named {exercise.id}, and hold starter.cpp.")
    return exercise


def manifest_of(exercise: Exercise, action: Action, catalogue: Catalogue) -> Manifest:
    """What the scheduler and the pages need, to treat its run as a lab's. It is in no catalogue."""
    if action == "race" and not exercise.can_race:
        message = "This server takes one client at a time, so it cannot race."
        raise Refusal(422, "cannot_race", message, field="race")
    # For the checker. The reader's program has a second filter, which refuses it.
    traces = ["ptrace"] if "batching" in exercise.cases else []
    check = Manifest(
        id=LAB,
        title=exercise.title,
        summary=exercise.task,
        params={},
        presets=[],
        columns=CASE_COLUMNS,
        requires=Requirements(kernel="6.0", io_uring=True),
        allows=ExtraPermissions(syscalls=[*KEEPER_SYSCALLS, *traces]),
        limits=LIMITS,
        estimates=Estimates(memory_bytes=[], seconds=[[RACE_S if action == "race" else CHECK_S]]),
        headline=[TextRule(text="The server passed every case.")],
        claims=[],
    )
    if action == "check":
        return check
    race = comparison_manifest(catalogue, ECHO, [*RIVALS, "yours"])
    rules = [rule.model_copy(update={"rows": ["yours"]}) for rule in race.headline]
    rules += [rule.model_copy(update={"rows": ["uring"]}) for rule in race.headline]
    return check.model_copy(
        update={"columns": race.columns, "chart": race.chart, "headline": rules}
    )


def checked_source(source: bytes) -> bytes:
    if not source.strip():
        raise Refusal(422, "empty_source", "The source is empty.", field="source")
    if len(source) > MAX_SOURCE_BYTES:
        message = f"The source is larger than {MAX_SOURCE_BYTES // 1024} KiB."
        raise Refusal(413, "source_too_large", message, field="source")
    return source
