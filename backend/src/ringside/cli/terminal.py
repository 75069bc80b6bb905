"""Printing that keeps other people's text as text: no markup, emoji codes or escape sequences."""

from rich.console import Console

from ringside.errors import clip

MAX_TEXT_CHARS = 4000
# A file or a pipe has no width, so nothing is wrapped there.
UNBOUNDED_WIDTH = 10_000


def open_console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = UNBOUNDED_WIDTH
    return console


def plain(value: object) -> str:
    return clip(str(value), MAX_TEXT_CHARS)
