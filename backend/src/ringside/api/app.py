"""One application on one port: the API and the site, under the base path."""

from functools import partial

from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ringside.api.bodies import BoundedBodies
from ringside.api.guard import Guard
from ringside.api.headers import with_security_headers
from ringside.api.metrics import Metrics
from ringside.api.observability import record_end, watch_requests
from ringside.api.openapi import documented_api
from ringside.api.refusals import handle_refusals
from ringside.api.scraping import build_scraping
from ringside.api.site import build_site
from ringside.api.stream_check import build_stream_check
from ringside.service import Service


def build_app(service: Service) -> ASGIApp:
    base = service.settings.base_path
    api_prefix = f"{base}/api/"
    metrics = Metrics(service)
    service.journal.on_end.append(partial(record_end, metrics))
    api = documented_api()
    api.state.service = service
    api.include_router(build_scraping(service, metrics.registry))
    api.include_router(build_stream_check(service.settings))
    handle_refusals(api)
    api.add_middleware(BoundedBodies)
    site = build_site(service.settings.site_dir)

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        app: ASGIApp
        if path.startswith(api_prefix):
            app = api
        elif path.startswith(f"{base}/"):
            app = site
        elif path in (base, "/"):
            app = RedirectResponse(f"{base}/")
        else:
            app = PlainTextResponse(f"Ringside is under {base}/", 404)
        # In place, since `watch_requests` reads from this scope which route answered.
        scope["root_path"] = base
        await app(scope, receive, send)

    secured = with_security_headers(Guard(dispatch, service.settings), api_prefix)
    return watch_requests(secured, metrics, api_prefix)
