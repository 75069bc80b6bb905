"""Keeps other websites from using a reader's browser to reach this server."""

import re
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ringside.api.credentials import READER_HEADER
from ringside.api.refusals import refusal_response
from ringside.api.sender import sender_of
from ringside.config.settings import Settings, is_ip_address
from ringside.errors import Refusal, clip

AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::\d{1,5})?")
DEFAULT_PORTS = {"http": ":80", "https": ":443"}
SAFE_METHODS = ("GET", "HEAD")


class Guard:
    """Middleware that refuses a request with a foreign Host or Origin."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._names = {"localhost", settings.host, *settings.allowed_hosts}
        self._public_origin = None
        if settings.public_url:
            public = urlsplit(settings.public_url.lower())
            self._names.add(str(public.hostname))
            self._public_origin = _origin(public.scheme, public.netloc)
        self._api_prefix = f"{settings.base_path}/api/"
        self._origins = settings.allowed_origins
        # Around the checks, so that an allowed site can read their refusals too.
        self._across_origins = CORSMiddleware(
            self._checked,
            allow_origins=self._origins,
            allow_methods=("GET", "POST"),
            allow_headers=("Authorization", "Last-Event-ID", "Cache-Control", READER_HEADER),
            expose_headers=("Retry-After",),
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        invited = self._is_invited(scope)
        varies = self._origins and not invited and scope["path"].startswith(self._api_prefix)

        async def send_with_headers(message: Message) -> None:
            # Or a cache could hand this answer, with no CORS headers, to an allowed site.
            if message["type"] == "http.response.start" and varies:
                MutableHeaders(scope=message).add_vary_header("Origin")
            await send(message)

        app: ASGIApp = self._across_origins if invited else self._checked
        await app(scope, receive, send_with_headers)

    async def _checked(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._check(scope)
        app = refusal_response(refusal) if refusal else self._app
        await app(scope, receive, send)

    def _is_invited(self, scope: Scope) -> bool:
        origin = Headers(scope=scope).get("origin") if self._origins else None
        return origin in self._origins and scope["path"].startswith(self._api_prefix)

    def _check(self, scope: Scope) -> Refusal | None:
        headers = Headers(scope=scope)
        host = asked = headers.get("host", "").lower()
        scheme = None
        forwarded = "x-forwarded-host" in headers or "x-forwarded-proto" in headers
        if forwarded and sender_of(scope, self._settings).proxied:
            asked = _nearest(headers, "x-forwarded-host") or host
            scheme = _nearest(headers, "x-forwarded-proto")
        # Host too: a rebound page in a browser on the proxy's machine can add any header but that.
        for name in dict.fromkeys((host, asked)):
            if not self._is_ours(name):
                message = (
                    f'This server does not answer to "{clip(name)}". If it should, '
                    "set RINGSIDE_PUBLIC_URL, or add the name to RINGSIDE_ALLOWED_HOSTS."
                )
                return Refusal(403, "wrong_host", message)
        unsafe = scope["method"] not in SAFE_METHODS
        if unsafe and self._is_foreign(headers, asked, scheme) and not self._is_invited(scope):
            message = (
                "Only Ringside's own pages, and the sites in RINGSIDE_ALLOWED_ORIGINS, "
                "may start or cancel runs."
            )
            return Refusal(403, "wrong_origin", message)
        return None

    def _is_ours(self, host: str) -> bool:
        match = AUTHORITY.fullmatch(host)
        if not match:
            return False
        # DNS rebinding needs a name that the other site controls, so an address is safe.
        name = match["ipv6"] or match["name"]
        return name in self._names or is_ip_address(name)

    def _is_foreign(self, headers: Headers, host: str, scheme: str | None) -> bool:
        if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return True
        origin = headers.get("origin")
        if origin is None:
            return False  # Not a browser: those name their origin on every POST.
        # Unless a trusted proxy says which, the reader may have come by either scheme.
        schemes = [scheme] if scheme in DEFAULT_PORTS else DEFAULT_PORTS
        ours = {self._public_origin, *(_origin(name, host) for name in schemes)}
        claimed, _, authority = origin.lower().partition("://")
        return claimed not in DEFAULT_PORTS or _origin(claimed, authority) not in ours


def _origin(scheme: str, authority: str) -> str:
    return f"{scheme}://{authority.removesuffix(DEFAULT_PORTS[scheme])}"


def _nearest(headers: Headers, name: str) -> str:
    """Each proxy may append a value, and the last is the trusted one's."""
    return ",".join(headers.getlist(name)).rpartition(",")[2].strip().lower()
