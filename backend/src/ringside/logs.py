"""The log, on stderr: sentences for a terminal, or one JSON object a line for a collector."""

import asyncio
import json
import logging
import re
import sqlite3
import traceback
from collections.abc import Coroutine
from datetime import UTC, datetime

from ringside.config.settings import Settings

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")

type Field = str | int | float | bool | None

_events = logging.getLogger("ringside.events")


def configure(settings: Settings) -> None:
    as_json = settings.log_format == "json"
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if as_json else TextFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(as_json)
    logging.getLogger("ringside").setLevel(logging.INFO)
    # A line for each request would bury the sentences that a person has to read.
    _events.setLevel(logging.INFO if as_json else logging.WARNING)


def event(name: str, **fields: Field) -> None:
    """Records something routine, in the JSON log alone. No field may hold what a caller sent."""
    _events.info(name, extra={"fields": fields})


def background(work: Coroutine[None, None, None], doing: str) -> asyncio.Task[None]:
    """A task that nobody awaits. asyncio would report its failure only once it is collected."""

    def report(task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            logging.getLogger(__name__).error("Ringside failed while %s", doing, exc_info=error)

    task = asyncio.create_task(work)
    task.add_done_callback(report)
    return task


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        # A message may quote an engine or a lab, which must not forge a line or drive a terminal.
        return CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], record.message)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC)
        line: dict[str, Field] = {
            "time": moment.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
        }
        if record.name == _events.name:
            line |= {"event": record.msg, **vars(record)["fields"]}
        else:
            line |= {"event": "message", "logger": record.name, "message": record.getMessage()}
        if record.exc_info and record.exc_info[1]:
            line["exception"] = _without_values(record.exc_info[1])
        return json.dumps(line, separators=(",", ":"))


def _without_values(error: BaseException) -> str:
    """A traceback without the exception's own text, which may quote a name or a token."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    text = f"Traceback (most recent call last):\n{frames}{type(error).__qualname__}"
    if isinstance(error, OSError) and error.strerror:
        text += f": {error.strerror}"
    elif isinstance(error, sqlite3.Error):
        text += f": {getattr(error, 'sqlite_errorname', '')}"
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    return "\n".join([*(_without_values(cause) for cause in inner if cause), text])
