"""One application on one port: the API and the site, under the base path."""

from fastapi import FastAPI
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ringside import checkout
from ringside.api.guard import Guard
from ringside.api.refusals import handle_refusals
from ringside.api.routes import build_routes
from ringside.api.site import build_site
from ringside.service import Service

API_PATH = "/api/v1"


def build_app(service: Service) -> ASGIApp:
    base = service.settings.base_path
    api = _build_api(service)
    site = build_site(service.settings.site_dir)

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        app: ASGIApp
        if path.startswith(f"{base}/api/"):
            app = api
        elif path.startswith(f"{base}/"):
            app = site
        elif path in (base, "/"):
            app = RedirectResponse(f"{base}/")
        else:
            app = PlainTextResponse(f"Ringside is under {base}/", 404)
        await app({**scope, "root_path": base}, receive, send)

    return Guard(dispatch, service.settings)


def _build_api(service: Service) -> FastAPI:
    api = FastAPI(
        title="Ringside",
        version=checkout.version(),
        openapi_url=f"{API_PATH}/openapi.json",
        # FastAPI's documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    api.include_router(build_routes(service), prefix=API_PATH)
    handle_refusals(api)
    return api
