"""Explains a TOML syntax error. It quotes no value: one may be the class code."""

import unicodedata

from tomli import TOMLDecodeError

CURLY_QUOTES = frozenset(
    "\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\N{DOUBLE LOW-9 QUOTATION MARK}"
    "\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}\N{SINGLE LOW-9 QUOTATION MARK}"
    "«»"
)
ADVICE = (
    'Write key = value, with text in "straight quotes", a number in plain digits with no unit, '
    "and true or false in lower case."
)


def explain_syntax(error: TOMLDecodeError, lines: list[str]) -> tuple[int, str]:
    """The line's number, and what to do about it. A word processor's marks are named as such."""
    number = min(error.lineno, len(lines))
    char = error.doc[error.pos : error.pos + 1]
    if lines[0].startswith("{\\rtf"):
        return 1, "this is rich text. Save the file as plain text, in UTF-8."
    if char in CURLY_QUOTES or (char in ("", "\n") and CURLY_QUOTES & set(lines[number - 1])):
        return number, 'this line has curly quotes. Type straight ones: "like this".'
    if char not in ("", "\n", "\t") and not char.isprintable():
        name = unicodedata.name(char, "control character").lower()
        return (
            number,
            f"column {error.colno} holds an invisible {name}. Delete it, or type a space.",
        )
    return number, f"this is not TOML at column {error.colno} ({error.msg}). {ADVICE}"
