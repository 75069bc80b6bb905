"""Turns the TOML parser's complaint into a fix. It quotes no value: one may be the class code."""

import re
import tomllib
import unicodedata

CURLY_QUOTES = frozenset(
    "\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\N{DOUBLE LOW-9 QUOTATION MARK}"
    "\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}\N{SINGLE LOW-9 QUOTATION MARK}"
    "«»"
)
COMPLAINT = re.compile(r"(?s)(.*) \(at (?:line (\d+), column (\d+)|end of document)\)")

VALUE_FIX = (
    'Put text in "straight quotes", write a number in plain digits with no unit, '
    "and true or false in lower case."
)
# By how the parser's complaint starts.
FIXES = {
    ("Cannot overwrite", "Duplicate inline", "Cannot mutate", "Cannot redefine"): (
        "this key already has a value. Keep one of the two."
    ),
    ("Cannot declare",): "this table already exists. Put its keys under one heading.",
    ("Expected '='", "Invalid statement", "Invalid initial character"): (
        "this is not a setting. Write key = value, with no spaces in the key, "
        "or start the line with # to make it a comment."
    ),
    ("Expected ']",): "this heading is not closed. Write it as [course.quotas], with no spaces.",
    ("Unclosed array",): "a list lacks a comma or its closing ], here or just above.",
    ("Unclosed inline",): "keep { ... } on one line, with a comma between its keys.",
    ("Unescaped", "Invalid hex", "Escaped character"): (
        "a backslash starts an escape. Double it, or put the text in 'single quotes'."
    ),
    ("Unterminated", "Illegal character '\\n'", "Found invalid character '\\n'", 'Expected "'): (
        "a quote is not closed. End the text with the same straight quote that starts it."
    ),
    (
        "Invalid value",
        "Expected newline",
        "Invalid date",
    ): f"this value cannot be read. {VALUE_FIX}",
}


def explain_syntax(error: tomllib.TOMLDecodeError, lines: list[str]) -> tuple[int, str]:
    """The line's number, and what to do about it."""
    complaint, row, column = COMPLAINT.findall(str(error))[0]
    number = int(row or len(lines))
    line = lines[number - 1]
    at = int(column) - 1 if column else len(line)
    char = line[at : at + 1]

    if lines[0].startswith("{\\rtf"):
        return 1, "this is rich text. Save the file as plain text, in UTF-8."
    if char in CURLY_QUOTES or (char in ("", "\n") and CURLY_QUOTES.intersection(line)):
        return number, 'this line has curly quotes. Type straight ones: "like this".'
    if char not in ("", "\n", "\t") and not char.isprintable():
        name = unicodedata.name(char, "control character").lower()
        return number, f"column {column} holds an invisible {name}. Delete it, or type a space."
    if complaint.startswith("Invalid initial character") and "{" in line[:at]:
        return number, "keep { ... } on one line, with no comma after its last key."
    fixes = (fix for starts, fix in FIXES.items() if complaint.startswith(starts))
    return number, next(fixes, f"this is not TOML. {VALUE_FIX}")
