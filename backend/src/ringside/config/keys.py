"""Which keys the configuration file may hold, and what to do about a stray or misshapen one."""

from collections.abc import Collection

from pydantic_core import ErrorDetails

from ringside.config.assignments import Assignment, Question, Task
from ringside.config.course import Bound, Course, OwnPreset, Quotas, Retention
from ringside.config.file import Where, dotted
from ringside.config.table import Table
from ringside.config.wording import nearest, reason, unknown

# Set-up needs or chooses these, and it runs before there is a Python that reads TOML.
ENVIRONMENT_ONLY = frozenset(
    {"config", "cache_dir", "toolchain_dir", "build_dir", "site_url", "api_url"}
)
TOP = "above the first [heading]"
COURSE_TABLES: dict[tuple[str, ...], tuple[str, type[Table]]] = {
    (): ("under [course]", Course),
    ("quotas",): ("under [course.quotas]", Quotas),
    ("retention",): ("under [course.retention]", Retention),
    ("own_presets",): ("under [[course.own_presets]]", OwnPreset),
    ("bounds",): ("in a bound, as in conns = { max = 500 }", Bound),
    ("assignments",): ("under [[course.assignments]]", Assignment),
    ("assignments", "tasks"): ("under [[course.assignments.tasks]]", Task),
    ("questions",): ("under [[course.questions]]", Question),
}


def stray_key(where: Where, settings: Collection[str]) -> str:
    """What to do about a key that its table does not have."""
    name = str(where[-1])
    plain = name.lower().replace("-", "_").removeprefix("ringside_")
    if plain in ENVIRONMENT_ONLY:
        return f"this cannot be set in the file. Set the variable RINGSIDE_{plain.upper()} instead."

    homes = {TOP: [key for key in settings if key not in ENVIRONMENT_ONLY]}
    homes |= {home: list(table.model_fields) for home, table in COURSE_TABLES.values()}
    tables = tuple(part for part in where[1:-1] if isinstance(part, str))
    here = TOP if len(where) == 1 else (COURSE_TABLES.get(tables) or COURSE_TABLES[tables[:1]])[0]
    if plain not in homes[here]:
        for home, keys in homes.items():
            if plain in keys:
                if plain in ("quotas", "retention"):
                    return f"write this heading as [course.{plain}]."
                return f"this key is in the wrong place. Move it {home}."
    if near := nearest(plain, homes[here]):
        return f'there is no such key. Did you mean "{near}"?'
    return unknown("key", name, homes[here])


def fix_for(fault: ErrorDetails, settings: Collection[str]) -> str:
    where = fault["loc"]
    if fault["type"] == "extra_forbidden":
        return stray_key(where, settings)
    match where, fault["type"]:
        # A setting that was added at the end of the file falls under the last heading.
        case ("course", "presets" | "bounds", *_, name), _ if name in settings:
            return f"this key is in the wrong place. Move it {TOP}."
        case ("course", "bounds", *_), "model_type" | "dict_type":
            return "write a bound as conns = { max = 500 }, under [course.bounds.LAB]."
        case ("course", *_, "own_presets" | "assignments" | "tasks" | "questions"), "list_type":
            return f"start each one with [[{dotted(where)}]], in double brackets."
        case (*_, "tasks"), "missing":
            return "it has no tasks. Add one with [[course.assignments.tasks]]."
        case (*_, "options"), "too_short" | "too_long":
            return "it should have from 2 to 16 options."
    return f"{reason(fault)}."
