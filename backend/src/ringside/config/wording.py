"""Words for a name that is unknown, and for a value that does not fit."""

import difflib
from collections.abc import Iterable

from pydantic_core import ErrorDetails

from ringside.errors import clip

# By the type of pydantic's error.
REASONS = {
    "string_type": 'it should be text, in "straight quotes"',
    "path_type": 'it should be a path, in "straight quotes"',
    "int_type": "it should be a whole number, with no quotes",
    "float_type": "it should be a number, with no quotes",
    "datetime_type": "it should be a day and a time, with no quotes, as in 2027-01-31T23:59:00",
    "list_type": 'it should be a list, such as ["one", "two"]',
    "dict_type": "it should be a table of keys and values",
    "model_type": "it should be a table of keys and values",
    "missing": "it is missing, so add it",
    "too_short": "it should name at least one, or be left out",
    "string_too_short": "it should not be blank",
    "string_pattern_mismatch": "it should be lower-case letters, digits and hyphens, as in week-3",
}


def reason(fault: ErrorDetails) -> str:
    """A clause that starts with "it"."""
    said = fault["msg"].removeprefix("Value error, ")
    said = said.replace("Input should", "it should").replace("String should", "it should")
    return REASONS.get(fault["type"], said)


def nearest(name: str, known: Iterable[str]) -> str | None:
    names = list(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    return next(iter(close or (each for each in names if name.lower().startswith(each))), None)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    names = list(known)
    if near := nearest(name, names):
        fix = f'Did you mean "{near}"?'
    else:
        fix = f"Choose from {', '.join(names)}." if names else f"Remove it: there are no {kind}s."
    return f'there is no {kind} "{clip(name)}". {fix}'
