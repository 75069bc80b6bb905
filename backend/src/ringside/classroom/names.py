"""Names and class codes, as people type them."""

import difflib
import unicodedata
from collections.abc import Iterable

from ringside.errors import Refusal

MAX_NAME_CHARS = 80
MAX_LOGIN_CHARS = 254
# Persian, Indic scripts and emoji need these two. Other invisible characters only disguise a name.
JOINERS = "\u200c\u200d"
# What keyboards give for one key: curly quotes, modifier letters, accents typed alone, and dashes.
# A Persian keyboard has its own yeh and kaf, and Turkish has an i with and without a dot.
LOOKALIKES = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u02b9\u02bb\u02bc\u2032\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | {"\u06cc": "\u064a", "\u06a9": "\u0643", "\u0130": "i", "\u0131": "i"}
    | dict.fromkeys(JOINERS + "\ufe0e\ufe0f", "")
)
MAX_SUGGESTIONS = 3


def clean_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not name.strip(JOINERS + " "):
        fault = "Give your name, so that your instructor can tell whose runs these are."
    elif len(name) > MAX_NAME_CHARS:
        fault = f"A name may have up to {MAX_NAME_CHARS} characters."
    elif any(unicodedata.category(c) in ("Cc", "Cf", "Cs") and c not in JOINERS for c in name):
        fault = "The name holds an invisible character: type it, instead of pasting it."
    else:
        return name
    raise Refusal(422, "bad_name", fault, field="name")


def folded(text: str) -> str:
    """Without the differences that a keyboard makes: case, spaces, width and punctuation's form."""
    plain = unicodedata.normalize("NFC", text).translate(LOOKALIKES)
    return "".join(unicodedata.normalize("NFKC", plain).casefold().split())


def resembling(typed: str, names: Iterable[str]) -> list[str]:
    """Names that differ a little, as by an accent. They may be someone else's, so ask first."""

    def bare(text: str) -> str:
        letters = unicodedata.normalize("NFD", folded(text))
        return "".join(char for char in letters if not unicodedata.combining(char))

    by_key = {bare(name): name for name in names}
    return [by_key[key] for key in difflib.get_close_matches(bare(typed), by_key, MAX_SUGGESTIONS)]
