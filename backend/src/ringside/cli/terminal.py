"""Printing that keeps other people's text as text: no markup, emoji codes or escape sequences."""

from rich import box
from rich.console import Console
from rich.table import Table

from ringside.errors import clip

MAX_TEXT_CHARS = 4000
# A file or a pipe has no width, so nothing is wrapped there.
UNBOUNDED_WIDTH = 10_000


def open_console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = UNBOUNDED_WIDTH
    return console


def new_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def plain(value: object) -> str:
    return clip(str(value), MAX_TEXT_CHARS)
