"""What the backend reads from the folder that it came in."""

import json
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


@cache
def version() -> str:
    return str(json.loads((ROOT / "package.json").read_text(encoding="utf-8"))["version"])
