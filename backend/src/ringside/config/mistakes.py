"""All the mistakes in a course file, so that one attempt shows them."""

import copy
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ringside.config.course import Course
from ringside.config.file import ConfigFile, Where, dotted
from ringside.config.keys import fix_for
from ringside.errors import StartError

MAX_SHOWN = 40


class Mistake(Exception):
    """`where` starts at the top of the file. `unknown` is the name that was not found, if any."""

    def __init__(self, where: Where, message: str, unknown: str | None = None) -> None:
        super().__init__(message)
        self.where = where
        self.unknown = unknown


class Mistakes(list[Mistake]):
    @contextmanager
    def noted(self) -> Iterator[None]:
        """Keeps a mistake that is raised, and goes on after the block."""
        try:
            yield
        except Mistake as mistake:
            self.append(mistake)


class FileMistakes(StartError):
    """Its text has a line for each mistake, in the file's order."""

    def __init__(self, file: ConfigFile | None, mistakes: list[Mistake]) -> None:
        self.file, self.mistakes = file, mistakes
        shown = mistakes[:MAX_SHOWN]
        if file:
            placed = sorted(file.placed(each.where, str(each)) for each in shown)
            lines = [text for _, text in placed]
        else:
            lines = [f"{dotted(each.where)}: {each}" for each in shown]
        if more := len(mistakes) - len(shown):
            lines.append(f"There are {more} more.")
        super().__init__("\n".join(dict.fromkeys(lines)))


def mistakes_in(faults: Iterable[ErrorDetails], settings: Collection[str]) -> list[Mistake]:
    """A misspelt key also leaves the right one missing, and only the misspelling is reported."""
    faults = list(faults)
    misspelt = {fault["loc"][:-1] for fault in faults if fault["type"] == "extra_forbidden"}
    return [
        Mistake(fault["loc"], fix_for(fault, settings))
        for fault in faults
        if not (fault["type"] == "missing" and fault["loc"][:-1] in misspelt)
    ]


@dataclass
class Salvage:
    """A `[course]` table without its misshapen parts, so that the rest can be checked too."""

    course: Course
    # The ids of the tables that had to go. A reference to one is no further mistake.
    lost_ids: set[str]
    _kept: dict[str, Any]
    _places: dict[int, int]

    def in_the_file(self, where: Where) -> Where:
        """With each place in a list as it was before anything was dropped."""
        found: list[str | int] = []
        value: Any = {"course": self._kept}
        for part in where:
            value = value[part] if isinstance(part, int) else (value or {}).get(part)
            found.append(self._places.get(id(value), part) if isinstance(part, int) else part)
        return tuple(found)


def salvage(table: object) -> Salvage:
    kept: dict[str, Any] = copy.deepcopy(table) if isinstance(table, dict) else {}
    places, lost_ids = dict(_places_in(kept)), set[str]()
    while True:
        try:
            return Salvage(Course.model_validate(kept), lost_ids, kept, places)
        except ValidationError as error:
            fault = error.errors()[0]
        *path, last = fault["loc"][:-1] if fault["type"] == "missing" else fault["loc"]
        parent: Any = kept
        for part in path:
            parent = parent[part]
        if isinstance(lost := parent.pop(last), dict):
            lost_ids.add(str(lost.get("id")))


def _places_in(value: object) -> Iterator[tuple[int, int]]:
    if isinstance(value, list):
        yield from ((id(item), n) for n, item in enumerate(value) if isinstance(item, dict))
    if isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _places_in(each)
