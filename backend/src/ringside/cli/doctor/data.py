"""What `ringside doctor` asks of the data folder: whether a run could be stored there."""

import os
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

import httpx
from pydantic import ValidationError

from ringside.api.refusals import RefusalBody
from ringside.api.routers import API_PATH
from ringside.catalogue.manifest import MIB
from ringside.cli.doctor.finding import Finding
from ringside.config.settings import Settings
from ringside.installation import Installation
from ringside.storage.faults import examine

# Below this, SQLite may have no room for its write-ahead log.
LEAST_FREE_MIB = 64
TIMEOUT_S = 5


async def check_data(settings: Settings) -> AsyncIterator[Finding]:
    installation = Installation(settings.data_dir)
    fault = _fault_in_files(installation) or await _complaint_of_backend(settings, installation)
    yield Finding("FAIL", fault) if fault else Finding("ok", str(installation.data_dir))


def _fault_in_files(installation: Installation) -> str | None:
    folder, database = installation.data_dir, installation.database
    if not os.path.isdir(nearest := _nearest(folder)) or not os.access(nearest, os.W_OK | os.X_OK):
        return f"{folder} cannot be written: set RINGSIDE_DATA_DIR."
    if not os.path.exists(database):
        return installation.lost_database()
    if not os.access(database, os.R_OK | os.W_OK):
        return f"{database} cannot be written: give it to this account."
    return examine(database)


def check_disk(settings: Settings) -> Finding:
    free_mib = shutil.disk_usage(_nearest(settings.data_dir)).free // MIB
    database = Installation(settings.data_dir).database
    used_mib = database.stat().st_size // MIB if database.exists() else 0
    most_mib = settings.course.retention.max_database_mib
    state = f"{free_mib} MiB free, and the database has {used_mib} of its {most_mib} MiB"
    if free_mib < LEAST_FREE_MIB:
        return Finding("FAIL", f"{state}: free some space, or set RINGSIDE_DATA_DIR.")
    if free_mib < most_mib - used_mib:
        return Finding("warn", f"{state}: free some space, or lower the course's max_database_mib.")
    return Finding("ok", state)


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.path.exists(path))


async def _complaint_of_backend(settings: Settings, installation: Installation) -> str | None:
    """Only a running backend knows that its files have gone, and its address went with them."""
    holder = installation.holder()
    url = (holder and holder.api_url) or (
        f"http://localhost:{settings.port}{settings.base_path}{API_PATH}"
    )
    try:
        async with httpx.AsyncClient(timeout=TIMEOUT_S, trust_env=False) as client:
            answer = await client.get(f"{url}/health")
        reason = RefusalBody.model_validate_json(answer.content).error
    except (httpx.HTTPError, ValidationError):
        return None
    return f"The backend at {url} says: {reason.message}" if reason.code == "storage" else None
