"""The options of `ringside rehearse`. Every command loads this, so it imports little."""

import argparse
import re
from collections.abc import Callable

from ringside.errors import clip

MAX_STUDENTS = 2000
MAX_PRESETS = 16
MAX_SPREAD_S = 600
MAX_TIMEOUT_S = 4 * 3600


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--students",
        type=_whole_number(1, MAX_STUDENTS),
        required=True,
        metavar="N",
        help=f"the size of the class, up to {MAX_STUDENTS}",
    )
    parser.add_argument(
        "--lab", metavar="LAB", help="the lab that they run (default: the first on offer)"
    )
    parser.add_argument(
        "--presets",
        type=_whole_number(1, MAX_PRESETS),
        default=4,
        metavar="N",
        help="they choose among the lab's first N presets (default 4)",
    )
    parser.add_argument(
        "--spread",
        dest="spread_s",
        type=_whole_number(0, MAX_SPREAD_S),
        default=0,
        metavar="SECONDS",
        help="they join over this long, then click over as long (default 0: all at once)",
    )
    parser.add_argument(
        "--own",
        type=_whole_number(0, MAX_STUDENTS),
        default=0,
        metavar="N",
        help='how many of them click "Run my own" (default 0)',
    )
    parser.add_argument(
        "--patience",
        dest="timeout_s",
        type=_whole_number(1, MAX_TIMEOUT_S),
        default=600,
        metavar="SECONDS",
        help="how long each waits for a result (default 600)",
    )
    parser.add_argument(
        "--public", action="store_true", help="go through RINGSIDE_PUBLIC_URL, and so the proxy"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def _whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", text) or not least <= int(text) <= most:
            message = f'"{clip(text)}" is not a whole number from {least} to {most}'
            raise argparse.ArgumentTypeError(message)
        return int(text)

    return parse
