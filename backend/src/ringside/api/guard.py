"""Keeps other websites from using a reader's browser to reach this server."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ringside.api.refusals import refusal_response
from ringside.errors import Refusal, clip
from ringside.settings import Settings, is_ip_address

AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::\d{1,5})?")
DEFAULT_PORTS = {"http": ":80", "https": ":443"}
SAFE_METHODS = ("GET", "HEAD")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._names = {"localhost", settings.host, *settings.allowed_hosts}
        self._api_prefix = f"{settings.base_path}/api/"
        self._origins = settings.allowed_origins
        # Around the checks, so that an allowed site can read their refusals too.
        self._across_origins = CORSMiddleware(
            self._checked,
            allow_origins=self._origins,
            allow_methods=("GET", "POST"),
            allow_headers=("Last-Event-ID", "Cache-Control"),
            expose_headers=("Retry-After",),
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        invited = self._is_invited(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # In another site's frame, a reader could be tricked into clicking Run.
                headers["X-Frame-Options"] = "SAMEORIGIN"
                headers["X-Content-Type-Options"] = "nosniff"
                # Or a cache could hand this answer, with no CORS headers, to an allowed site.
                if self._origins and not invited and scope["path"].startswith(self._api_prefix):
                    headers.add_vary_header("Origin")
            await send(message)

        app: ASGIApp = self._across_origins if invited else self._checked
        await app(scope, receive, send_with_headers)

    async def _checked(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._check(scope)
        app = refusal_response(refusal) if refusal else self._app
        await app(scope, receive, send)

    def _is_invited(self, scope: Scope) -> bool:
        origin = Headers(scope=scope).get("origin")
        return origin in self._origins and scope["path"].startswith(self._api_prefix)

    def _check(self, scope: Scope) -> Refusal | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            message = (
                f'This server does not answer to "{clip(host)}". '
                "If it should, add the name to RINGSIDE_ALLOWED_HOSTS."
            )
            return Refusal(403, "wrong_host", message)
        unsafe = scope["method"] not in SAFE_METHODS
        if unsafe and _is_from_elsewhere(headers, host) and not self._is_invited(scope):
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


def _is_from_elsewhere(headers: Headers, host: str) -> bool:
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return True
    origin = headers.get("origin")
    if origin is None:
        return False  # Not a browser: those name their origin on every POST.
    scheme, _, authority = origin.lower().partition("://")
    port = DEFAULT_PORTS.get(scheme)
    return port is None or authority.removesuffix(port) != host.removesuffix(port)
