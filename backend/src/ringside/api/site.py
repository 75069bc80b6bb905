"""Serves the built site."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

NOT_BUILT = "The site has not been built: run `npm run build`."


class Site(StaticFiles):
    def __init__(self, folder: Path) -> None:
        super().__init__(directory=folder, html=True, check_dir=False)
        self._folder = folder

    async def check_config(self) -> None:
        """The folder may come and go while the site is rebuilt, so each request checks it."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        if not self._folder.is_dir():
            return PlainTextResponse(NOT_BUILT, 404)
        try:
            response = await super().get_response(path, scope)
        except HTTPException as error:
            return PlainTextResponse(error.detail, error.status_code, error.headers)
        # Astro puts a hash of the content in these names.
        lasting = path.startswith("_astro/") and response.status_code in (200, 304)
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if lasting else "no-cache"
        return response


def build_site(folder: Path) -> ASGIApp:
    return GZipMiddleware(Site(folder), compresslevel=6)
