"""The headers that every answer carries, refusals included."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ALWAYS = {
    # In another site's frame, a reader could be tricked into clicking Run.
    "X-Frame-Options": "SAMEORIGIN",
    "X-Content-Type-Options": "nosniff",
    # A run's address grants reading it, so no other site may learn it from a link.
    "Referrer-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
}
# For all that is not a file of the site, which brings its own.
UNLESS_SET = {"Content-Security-Policy": "default-src 'none'; frame-ancestors 'self'"}


def with_security_headers(app: ASGIApp, api_prefix: str) -> ASGIApp:
    async def secured(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(ALWAYS)
                for name, value in UNLESS_SET.items():
                    headers.setdefault(name, value)
                # Answers hold tokens and names, and a campus proxy may have a shared cache.
                if scope["path"].startswith(api_prefix):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        await app(scope, receive, send_with_headers)

    return secured
