"""Who ran what, as CSV for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator

from ringside.catalogue.vary import as_assignments
from ringside.storage.roster import Roster

HEADER = (
    "name",
    "student",
    "asked_at_utc",
    "lab",
    "params",
    "status",
    "shared",
    "withdrew",
    "link",
)
# Without this mark, Excel reads UTF-8 in the system's code page.
BYTE_ORDER_MARK = "\ufeff"


def as_text(name: str) -> str:
    """A spreadsheet would take `=1+1` for a formula and `007` for a number, even in quotes."""
    is_plain = name[:1].isalpha() and name.upper() not in ("TRUE", "FALSE")
    return name if is_plain or not name else f"'{name}"


def export_csv(roster: Roster, site_url: str) -> Iterator[str]:
    """The file, a student at a time, so that the caller can serve others in between."""
    yield BYTE_ORDER_MARK + csv_lines([HEADER])
    for student_id, name in roster.names().items():
        yield csv_lines(
            (
                as_text(name),
                student_id,
                f"{request.asked_at:%Y-%m-%d %H:%M:%S}",
                request.lab,
                as_assignments(request.params, request.vary),
                request.status,
                "yes" if request.shared else "no",
                "yes" if request.withdrew else "no",
                f"{site_url}/run/?id={request.run_id}",
            )
            for request in roster.requests_of(student_id)
        )


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    # The name comes first and in quotes, so a spreadsheet that splits at ";" keeps it whole.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()
