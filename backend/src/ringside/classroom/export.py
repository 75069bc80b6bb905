"""Who ran what, as CSV for a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from datetime import datetime

from ringside.storage.store import Store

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

# A student with a run open in two tabs asked for it once.
REQUESTS = """
SELECT min(asked_at), document ->> 'lab', document -> 'params', status, document ->> 'shared',
    min(withdrawn), id
FROM callers JOIN runs ON id = run_id
WHERE student_id = ? GROUP BY id ORDER BY 1
"""


def as_text(name: str) -> str:
    """A spreadsheet would take `=1+1` for a formula and `007` for a number, even in quotes."""
    return name if name[:1].isalpha() and name.upper() not in ("TRUE", "FALSE") else f"'{name}"


def export_csv(store: Store, site_url: str) -> Iterator[str]:
    """A student at a time, so that the caller can serve others in between."""
    yield BYTE_ORDER_MARK + _lines([HEADER])
    for student_id, name in store.db.execute("SELECT id, name FROM students").fetchall():
        yield _lines(
            (
                as_text(name),
                student_id,
                f"{datetime.fromisoformat(asked_at):%Y-%m-%d %H:%M:%S}",
                lab,
                " ".join(f"{key}={value}" for key, value in json.loads(params).items()),
                status,
                "yes" if shared else "no",
                "yes" if withdrew else "no",
                f"{site_url}/run/?id={run_id}",
            )
            for asked_at, lab, params, status, shared, withdrew, run_id in store.db.execute(
                REQUESTS, (student_id,)
            )
        )


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    # The name comes first and in quotes, so a spreadsheet that splits at ";" keeps it whole.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()
