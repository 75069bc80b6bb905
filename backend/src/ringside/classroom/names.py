"""Names and class codes, as people type them."""

import unicodedata

from ringside.errors import Refusal

MAX_NAME_CHARS = 80
# Persian, Indic scripts and emoji need these two. Other invisible characters only disguise a name.
JOINERS = "\u200c\u200d"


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
    """Without the differences that a phone's keyboard makes: case, spaces and character width."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
