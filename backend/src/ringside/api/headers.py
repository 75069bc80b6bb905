"""The headers that every answer carries, refusals included."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

ALWAYS = [
    # In another site's frame, a reader could be tricked into clicking Run.
    (b"x-frame-options", b"SAMEORIGIN"),
    (b"x-content-type-options", b"nosniff"),
    # A run's address grants reading it, so no other site may learn it from a link.
    (b"referrer-policy", b"same-origin"),
]
FOR_THE_API = [
    *ALWAYS,
    (b"content-security-policy", b"default-src 'none'; frame-ancestors 'self'"),
    # Answers hold tokens and names, and a campus proxy may have a shared cache.
    (b"cache-control", b"no-store"),
]
# Each of its files brings its own content security policy.
FOR_THE_SITE = [*ALWAYS, (b"permissions-policy", b"camera=(), geolocation=(), microphone=()")]


def with_security_headers(app: ASGIApp, api_prefix: str) -> ASGIApp:
    async def secured(scope: Scope, receive: Receive, send: Send) -> None:
        added = FOR_THE_API if scope["path"].startswith(api_prefix) else FOR_THE_SITE

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        await app(scope, receive, send_with_headers)

    return secured
