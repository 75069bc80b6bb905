"""What a request says about who made it."""

import re
from typing import Any

from fastapi import Request
from fastapi.security import HTTPBearer

from ringside.api.sender import sender_of
from ringside.classroom.access import Credentials
from ringside.classroom.names import MAX_LOGIN_CHARS
from ringside.config.settings import Settings
from ringside.errors import Refusal
from ringside.storage.store import hash_token

READER_HEADER = "Ringside-Reader"
# Long enough that nobody else will have the same, if it is random.
READER_KEY = r"^[!-~]{16,256}$"

# These refuse nothing. They tell OpenAPI that a route needs the header, or may read it.
SCHEME = HTTPBearer(auto_error=False, description="A student's token, or the instructor's secret.")
BEARER: dict[str, Any] = {"security": [{}, {SCHEME.scheme_name: []}]}
AS_READER = BEARER | {
    "parameters": [
        {
            "name": READER_HEADER,
            "in": "header",
            "description": "A random key that a browser keeps. It grants that reader's runs.",
            "schema": {"type": "string", "pattern": READER_KEY},
        }
    ]
}


def credentials_of(request: Request, settings: Settings) -> Credentials:
    sender = sender_of(request.scope, settings)
    # Any other scheme is meant for a proxy.
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return Credentials(
        token=token.strip() if scheme.lower() == "bearer" else None,
        login=_login(request, settings.user_header) if sender.proxied else None,
        reader=_reader(request.headers.get(READER_HEADER)),
        network=sender.network,
        at_localhost=sender.at_localhost,
        local=sender.local,
    )


def site_url_of(request: Request, settings: Settings) -> str:
    """For a link that is passed on."""
    here = f"{request.url.scheme}://{request.url.netloc}{settings.base_path}"
    return settings.public_url or here


def _reader(key: str | None) -> str | None:
    if key and not re.fullmatch(READER_KEY, key):
        message = f"{READER_HEADER} must be a random key of 16 to 256 characters, with no space."
        raise Refusal(400, "bad_reader_key", message, field=READER_HEADER)
    return hash_token(key) if key else None


def _login(request: Request, header: str | None) -> str | None:
    values = request.headers.getlist(header) if header else []
    # With two, the proxy has added its own to one that the client made up.
    if len(values) != 1:
        return None
    login = values[0].encode("latin-1").decode(errors="backslashreplace").strip()
    # Apache writes "(null)" for a user whom it has not signed in.
    usable = login != "(null)" and login.isprintable() and len(login) <= MAX_LOGIN_CHARS
    return login if usable else None
