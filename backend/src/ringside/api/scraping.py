"""Who may read the metrics. An address proves nothing, as a proxy's visitors come from loopback."""

import logging
import os
import secrets
from pathlib import Path

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest

from ringside.api.routers import new_router
from ringside.errors import Refusal
from ringside.service import Service

log = logging.getLogger(__name__)

TOKEN_FILE = "metrics-token"


def build_scraping(service: Service, registry: CollectorRegistry) -> APIRouter:
    router = new_router(documented=False)
    token = _token(service.settings.data_dir / TOKEN_FILE)

    @router.get("/metrics")
    async def metrics(request: Request) -> Response:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_scraper = token is not None and secrets.compare_digest(given.encode(), token.encode())
        if scheme.lower() != "bearer" or not (is_scraper or service.access.is_instructor(given)):
            message = f"Send the token in the data folder's {TOKEN_FILE} file, as a bearer."
            raise Refusal(401, "metrics_token", message)
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router


def _token(path: Path) -> str | None:
    """A token of its own, so that Prometheus need not hold the instructor's secret."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        with open(descriptor, "r+", encoding="ascii", errors="replace") as file:
            token = file.read().strip()
            if not token:
                token = secrets.token_urlsafe(32)
                file.write(f"{token}\n")
    except OSError as error:
        log.warning(
            "Cannot use %s (%s): only the instructor can read metrics.", path, error.strerror
        )
        return None
    return token
