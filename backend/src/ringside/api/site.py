"""Serves the built site."""

import asyncio
import os
from pathlib import Path
from urllib.parse import quote, urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.staticfiles import NotModifiedResponse, PathLike, StaticFiles
from starlette.types import ASGIApp, Scope

from ringside.api.content_policy import page_policy, policy

NOT_BUILT = "The site has not been built: `npm start` or `ringside start` builds it."
POLICY = "Content-Security-Policy"
FILE_POLICY = policy()


class Site(StaticFiles):
    """The built site's files, each page with its content security policy."""

    def __init__(self, folder: Path) -> None:
        super().__init__(directory=folder, html=True, check_dir=False)
        self._folder = folder
        # By path: the ETag of the page that was read, and its policy.
        self._policies: dict[PathLike, tuple[str, str]] = {}
        self._reading = asyncio.Lock()

    async def check_config(self) -> None:
        """The folder may come and go while the site is rebuilt, so each request checks it."""

    def file_response(
        self, full_path: PathLike, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        """Leaves 304 to `get_response`, since a browser takes a new policy from that too."""
        return FileResponse(full_path, status_code, stat_result=stat_result)

    async def get_response(self, path: str, scope: Scope) -> Response:
        if not self._folder.is_dir():
            return PlainTextResponse(NOT_BUILT, 404)
        try:
            response = await super().get_response(path, scope)
            if not isinstance(response, FileResponse):
                return _to_folder(path, scope, response)
            response.headers[POLICY] = await self._policy(response)
        except HTTPException as error:
            return PlainTextResponse(error.detail, error.status_code, error.headers)
        except FileNotFoundError:
            return PlainTextResponse(NOT_BUILT, 404)
        found = response.status_code == 200
        # Astro puts a hash of the content in these names.
        lasting = found and path.startswith("_astro/")
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if lasting else "no-cache"
        if found and self.is_not_modified(response.headers, Headers(scope=scope)):
            unchanged = NotModifiedResponse(response.headers)
            unchanged.headers[POLICY] = response.headers[POLICY]
            return unchanged
        return response

    async def _policy(self, file: FileResponse) -> str:
        if file.media_type != "text/html":
            return FILE_POLICY
        etag = file.headers["ETag"]
        # A whole class opens the same page at once, and it is parsed for the first alone.
        async with self._reading:
            known = self._policies.get(file.path)
            if known is None or known[0] != etag:
                known = etag, await asyncio.to_thread(_read_policy, Path(file.path))
                self._policies[file.path] = known
        return known[1]


def _read_policy(page: Path) -> str:
    return page_policy(page.read_text(encoding="utf-8", errors="replace"))


def _to_folder(path: str, scope: Scope, redirect: Response) -> Response:
    """Names no scheme or host, so that it is right behind any proxy."""
    query = urlsplit(redirect.headers["Location"]).query
    return RedirectResponse(f"{scope['root_path']}/{quote(path)}/" + (f"?{query}" if query else ""))


def build_site(folder: Path) -> ASGIApp:
    return GZipMiddleware(Site(folder), compresslevel=6)
