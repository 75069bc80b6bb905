"""What every route shares: its prefix, its refusals in OpenAPI, and the service."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, params

from ringside.api.refusals import RefusalBody
from ringside.service import Service

API_PATH = "/api/v1"

REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": RefusalBody, "description": "Refused. 429 carries Retry-After."},
    503: {"model": RefusalBody, "description": "Not now. Carries Retry-After."},
}


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]


def new_router(
    prefix: str = "", *, dependencies: Sequence[params.Depends] = (), documented: bool = True
) -> APIRouter:
    return APIRouter(
        prefix=API_PATH + prefix,
        dependencies=dependencies,
        responses=REFUSALS,
        include_in_schema=documented,
        generate_unique_id_function=lambda route: route.name,
    )
