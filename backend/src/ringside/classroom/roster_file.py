"""Reads a class list: a gradebook as Canvas or Moodle exports it, or plain names and logins.

Canvas's columns are those that its GradebookImporter takes. Moodle's are its default profile
fields for a grade export, and the user name, which a site may add.
"""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ringside.classroom.names import MAX_LOGIN_CHARS, clean_name, folded
from ringside.errors import Refusal, clip
from ringside.storage.enrolment import Entry, Gradebook

MAX_FILE_BYTES = 4 * 2**20
# Of two that are as common, the earlier is meant: a name may hold a comma.
SEPARATORS = "\t;,"
# How far down the headings may be, under a title.
FIRST_LINES = 10
# Headings, as `_key` gives them.
NAME = ("name", "fullname", "student", "studentname")
FIRST = ("firstname", "givenname")
LAST = ("lastname", "surname", "familyname")
LOGIN = ("sisloginid", "login", "loginid", "username", "user")
EMAIL = ("emailaddress", "email")
MOODLE_OTHERS = ("idnumber", "institution", "department")
HEADINGS = (*NAME, *FIRST, *LAST, *LOGIN, *EMAIL, *MOODLE_OTHERS)
# Canvas adds a student of its own, for the Student View.
TEST_STUDENT = ("Student, Test", "Test Student")
SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+")

type Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """Which columns hold what, by their index."""

    format: str
    kept: Sequence[int]
    name: Sequence[int]
    login: int | None
    # The gradebook's own id, which outlasts a change of login.
    id: int | None = None


def read_roster(raw: bytes) -> tuple[Gradebook, list[Entry]]:
    """Raises a Refusal that names the cause, and the line if there is one."""
    rows = _rows(raw)
    top = next((n for n, row in enumerate(rows[:FIRST_LINES]) if _is_headings(row)), 0)
    header = rows[top][1]
    if layout := _layout([_key(cell) for cell in header]):
        # Two files may have been pasted together.
        rows = [row for row in rows[top:] if row[1] != header]
    else:
        layout = _without_headings(rows)
        header = ["Name", "Login"] if layout.login == 1 else ["Login", "Name"]
    entries = list(
        _once_each(_entry(row, layout, header) for row in rows if _is_student(row, layout))
    )
    if not entries:
        raise _bad("The file has headings, and no students.")
    return Gradebook(layout.format, [header[index] for index in layout.kept]), entries


def _bad(message: str) -> Refusal:
    return Refusal(422, "bad_roster", message, field="file")


def _key(heading: str) -> str:
    return re.sub(r"[_-]", "", folded(heading))


def _is_headings(row: Row) -> bool:
    return sum(_key(cell) in HEADINGS for cell in row[1]) >= 2


def _rows(raw: bytes) -> list[Row]:
    """Those that are not blank, each with its line's number."""
    if len(raw) > MAX_FILE_BYTES:
        raise _bad(f"The file is larger than {MAX_FILE_BYTES // 2**20} MiB.")
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError:
        raise _bad(
            "The file is not text in UTF-8: it may be a workbook, or in an older encoding. "
            'In your spreadsheet, save it as "CSV UTF-8".'
        ) from None
    # Excel takes this first line as the name of the separator.
    text = re.sub(r"\Asep=.(?=[\r\n])", "", text)
    first = re.sub(r'"[^"]*"', "", text).strip().splitlines()[:FIRST_LINES]
    separator = max(SEPARATORS, key="".join(first).count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error:
        raise _bad(f"Line {reader.line_num} cannot be read: a quote is not closed.") from None
    if not (filled := [(line, cells) for line, cells in rows if any(cells)]):
        raise _bad("The file is empty.")
    return filled


def _layout(keys: list[str]) -> Layout | None:
    def find(*names: str) -> int | None:
        name = next((name for name in names if name in keys), None)
        if name and keys.count(name) > 1:
            raise _bad(f'Two columns are headed "{name}". Remove one.')
        return keys.index(name) if name else None

    whole, first, last, login = find(*NAME), find(*FIRST), find(*LAST), find(*LOGIN, *EMAIL)
    name = [whole] if whole is not None else [each for each in (first, last) if each is not None]
    is_canvas = keys[:2] == ["student", "id"] or keys[:3] == ["lastname", "firstname", "id"]
    if is_canvas and "section" in keys:
        kept = range(keys.index("section") + 1)
        return Layout("canvas", kept, name, find("sisloginid"), keys.index("id"))
    if not name and login is None:
        return None
    if not name or login is None:
        lacks = "Login (or Username, or Email)" if name else "Name"
        raise _bad(f"There is no column headed {lacks}. Add one, or rename one.")
    if "emailaddress" in keys or "idnumber" in keys:
        own = [index for index, key in enumerate(keys) if key in HEADINGS]
        return Layout("moodle", own, name, login, find("idnumber"))
    return Layout("list", sorted([*name, login]), name, login)


def _without_headings(rows: list[Row]) -> Layout:
    """A login has no space, and some name surely has one."""
    widths = {max(n for n, cell in enumerate(cells, 1) if cell) for _, cells in rows}
    spaced = [any(len(cells) > n and " " in cells[n] for _, cells in rows) for n in (0, 1)]
    # Headings in another language would otherwise become a student.
    if len(rows[0][1]) >= 2 and not any(rows[0][1][2:]) and 2 in widths and spaced[0] != spaced[1]:
        name = spaced.index(True)
        if " " in rows[0][1][name]:
            return Layout("list", [0, 1], [name], 1 - name)
    raise _bad(
        "It is not clear which column holds the names, and which the logins. Head them Name and "
        "Login in the first line, or export the gradebook in English."
    )


def _is_student(row: Row, layout: Layout) -> bool:
    if layout.format != "canvas":
        return True
    cells = row[1]
    # Its rows on the assignments have no student's id.
    is_about_assignments = cells[0] == "Points Possible" or not any(cells[: len(layout.kept)])
    name = " ".join(cells[index] for index in layout.name if index < len(cells))
    return not is_about_assignments and name not in TEST_STUDENT


def _entry(row: Row, layout: Layout, header: list[str]) -> Entry:
    line, cells = row
    if any(cells[len(header) :]):
        raise _bad(f"Line {line} has too many columns. Put a name that has a comma in quotes.")
    cells = cells + [""] * len(header)
    login, own_id = (cells[n] if n is not None else "" for n in (layout.login, layout.id))
    if any("\n" in cells[n] or "\r" in cells[n] for n in layout.kept):
        raise _bad(f"A quote is not closed, at or before line {line}.")
    if not (login or own_id):
        raise _bad(f"Line {line} has no login.")
    if not login.isprintable() or " " in login or len(login) > MAX_LOGIN_CHARS:
        raise _bad(f'Line {line}: "{clip(login)}" is not a login.')
    if rounded := next((cells[n] for n in layout.kept if SCIENTIFIC.fullmatch(cells[n])), None):
        raise _bad(f"Line {line}: a spreadsheet has rounded an id to {rounded}. Export it again.")
    try:
        name = clean_name(" ".join(cells[index] for index in layout.name))
    except Refusal:
        raise _bad(f"Line {line}: a name needs 1 to 80 characters, none invisible.") from None
    # A spreadsheet drops an id's leading zeros.
    key = f"{layout.format} {own_id.lstrip('0')}" if own_id.lstrip("0") else None
    return Entry(line, name, login or None, key, {header[n]: cells[n] for n in layout.kept})


def _once_each(entries: Iterator[Entry]) -> Iterator[Entry]:
    seen: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        marks = [("login", (entry.login or "").lower()), ("id", entry.key or "")]
        marks = [mark for mark in marks if mark[1]]
        if not (same := [mark for mark in marks if mark in seen]):
            seen |= dict.fromkeys(marks, entry)
            yield entry
        elif (other := seen[same[0]]).name != entry.name or len(same) < len(marks):
            raise _bad(f"Lines {other.line} and {entry.line} have the same {same[0][0]}.")
