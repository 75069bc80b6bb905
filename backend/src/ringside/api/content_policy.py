"""The site's content security policy. A page may run only the scripts that it was built with."""

import base64
import hashlib
import re
from collections.abc import Iterable
from html.parser import HTMLParser

ORIGIN = re.compile(r"https?://[A-Za-z0-9._-]+(:\d+)?(?=/|$)")


def policy(script_hashes: Iterable[str] = (), backends: Iterable[str] = ()) -> str:
    """With no arguments, for a file that is not a page. A worker obeys its own file's policy."""
    directives = {
        "default-src": ["'none'"],
        # Search is WebAssembly. This permits compiling that, and no `eval`.
        "script-src": ["'self'", "'wasm-unsafe-eval'", *sorted(script_hashes)],
        # Highlighted code and the diagrams carry their colours in style attributes.
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:", "blob:"],
        "font-src": ["'self'", "data:"],
        "connect-src": ["'self'", *sorted(backends)],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'self'"],
    }
    return "; ".join(" ".join([name, *sources]) for name, sources in directives.items())


def page_policy(html: str) -> str:
    page = _Page()
    page.feed(html)
    page.close()
    return policy(page.script_hashes, page.backends)


class _Page(HTMLParser):
    """Collects the inline scripts of one HTML page."""

    def __init__(self) -> None:
        super().__init__()
        self.script_hashes: set[str] = set()
        self.backends: set[str] = set()
        self._script: list[str] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        # A site built with RINGSIDE_API_URL names that backend on each element that calls it.
        if origin := ORIGIN.match(attributes.get("data-backend") or ""):
            self.backends.add(origin[0])
        is_data = (attributes.get("type") or "").endswith("json")
        if tag == "script" and "src" not in attributes and not is_data:
            self._script = []

    def handle_data(self, data: str) -> None:
        if self._script is not None:
            self._script.append(data)

    def handle_endtag(self, tag: str) -> None:
        if tag == "script" and self._script is not None:
            digest = hashlib.sha256("".join(self._script).encode()).digest()
            self.script_hashes.add(f"'sha256-{base64.b64encode(digest).decode()}'")
            self._script = None
