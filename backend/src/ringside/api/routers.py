"""Routers whose routes are complete, and go into the application as they are.

FastAPI's `include_router` applies prefixes and options again for every request, which takes a fifth
of the time that a hall's clicks cost.
"""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter
from fastapi.params import Depends

from ringside.api.refusals import RefusalBody

API_PATH = "/api/v1"

REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": RefusalBody, "description": "Refused. 429 carries Retry-After."},
    503: {"model": RefusalBody, "description": "Not now. Carries Retry-After."},
}


def new_router(
    prefix: str = "", *, dependencies: Sequence[Depends] = (), documented: bool = True
) -> APIRouter:
    return APIRouter(
        prefix=API_PATH + prefix,
        dependencies=dependencies,
        responses=REFUSALS,
        include_in_schema=documented,
        generate_unique_id_function=lambda route: route.name,
    )
