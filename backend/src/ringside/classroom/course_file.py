"""Loads the course file with all its mistakes, and again whenever it changes."""

import asyncio
import logging
import os
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from ringside.catalogue.exercises import Exercises
from ringside.catalogue.loading import Catalogue, load_catalogue
from ringside.classroom.plan import Plan, make_plan
from ringside.config.course import Course
from ringside.config.file import ConfigFile, read_config
from ringside.config.mistakes import FileMistakes, Mistake, mistakes_in, salvage
from ringside.config.settings import PREFIX, Settings, load_settings, misplaced_in
from ringside.errors import StartError

log = logging.getLogger(__name__)

LOOK_EVERY_S = 1
NEEDS_RESTART = "The file's {} changed, which takes effect only when Ringside is started again."
CODE_IS_OFF = (
    "The course has code tasks, and RINGSIDE_READER_CODE is not class. So students can do them "
    "only on their own machines, and you must mark them yourself."
)


def plan_of(catalogue: Catalogue, settings: Settings) -> Plan:
    """Raises StartError, with a line for each thing that does not fit the labs."""
    exercises, in_class = Exercises(settings.labs_dir), settings.class_mode != "open"
    plan, mistakes = make_plan(catalogue, exercises, settings.course, in_class=in_class)
    if mistakes:
        raise FileMistakes(read_config(settings.config) if settings.config else None, mistakes)
    return plan


def course_warnings(settings: Settings, course: Course) -> list[str]:
    has_code = any(task.exercise for each in course.assignments for task in each.tasks)
    return [CODE_IS_OFF] if has_code and settings.code_from != "class" else []


def load_checked_settings() -> Settings:
    """As `load_settings`. If that finds mistakes, those against the labs are added to them."""
    try:
        return load_settings()
    except FileMistakes as found:
        labs_dir = os.environ.get(f"{PREFIX}LABS_DIR") or Settings.model_fields["labs_dir"].default
        if found.file is None or "labs_dir" in found.file.values:
            raise
        raise _with_the_rest(found.file, found.mistakes, Path(labs_dir)) from None


def _with_the_rest(file: ConfigFile, known: list[Mistake], labs_dir: Path) -> FileMistakes:
    rest = salvage(file.values.get("course"))
    # Outside a class the bounds are widest, so nothing is blamed that might be right.
    _, more = make_plan(load_catalogue(labs_dir), Exercises(labs_dir), rest.course, in_class=False)
    places = [mistake.where for mistake in known]
    for mistake in more:
        mistake.where = rest.in_the_file(mistake.where)
        follows = any(place[: len(mistake.where)] == mistake.where for place in places)
        follows |= ("course", "timezone") in places and mistake.where[-1] in ("opens", "due")
        if not follows and mistake.unknown not in rest.lost_ids:
            known = [*known, mistake]
    return FileMistakes(file, known)


class CourseFile:
    """The plan that is in force. A file with a mistake leaves the last good one in force."""

    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self._settings = settings
        self._catalogue = catalogue
        self._seen = self._stamp()
        self._at_start = read_config(settings.config).values if settings.config else {}
        self.plan = plan_of(catalogue, settings)
        self.mistakes: list[str] = []
        self._unapplied: list[str] = []

    @property
    def warnings(self) -> list[str]:
        restart = [NEEDS_RESTART.format(", ".join(self._unapplied))] if self._unapplied else []
        return restart + course_warnings(self._settings, self.plan.course)

    async def follow(self, adopt: Callable[[Plan], None]) -> None:
        last = self._seen
        while self._settings.config:
            await asyncio.sleep(LOOK_EVERY_S)
            before, last = last, self._stamp()
            # Only once it has stood still, since an editor may be halfway through saving it.
            if last == before != self._seen:
                self._seen = last
                try:
                    self.plan = await asyncio.to_thread(self._reload, self._settings.config)
                except StartError as error:
                    self.mistakes = str(error).splitlines()
                    log.error("The course stays as it was.\n%s", error)
                    continue
                self.mistakes = []
                adopt(self.plan)
                log.info("Reloaded the course. %s", " ".join(self.warnings))

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            stat = os.stat(self._settings.config or "")
        except OSError:
            return None
        return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns

    def _reload(self, path: Path) -> Plan:
        file = read_config(path)
        if not file.values:
            raise StartError(f"{path} sets nothing.")
        mistakes = misplaced_in(file)
        try:
            course = Course.model_validate(file.values.get("course", {}))
        except ValidationError as error:
            faults = error.errors()
            for fault in faults:
                fault["loc"] = ("course", *fault["loc"])
            mistakes += mistakes_in(faults, Settings.model_fields)
        if mistakes:
            raise _with_the_rest(file, mistakes, self._settings.labs_dir)
        plan = plan_of(self._catalogue, self._settings.model_copy(update={"course": course}))
        keys = sorted((file.values.keys() | self._at_start.keys()) - {"course"})
        self._unapplied = [key for key in keys if file.values.get(key) != self._at_start.get(key)]
        # A half-typed number of days must not delete a term.
        if course.retention != self._settings.course.retention:
            self._unapplied.append("retention")
        return plan
