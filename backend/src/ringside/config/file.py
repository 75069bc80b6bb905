"""Reads the configuration file, and finds the line that a mistake is on."""

import bisect
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli

from ringside.config.syntax import explain_syntax
from ringside.errors import StartError, clip

MAX_FILE_BYTES = 256 * 1024
# What can end a value that spans lines.
CLOSER = re.compile(r"\]|\"{3}|'{3}")

# Keys, and places in lists, from the top of the file down.
type Where = tuple[str | int, ...]


@dataclass(frozen=True)
class ConfigFile:
    """The parsed TOML file, with its text for finding lines."""

    path: Path
    lines: list[str]
    values: dict[str, Any]

    def placed(self, where: Where, message: str) -> tuple[int, str]:
        """The line's number, and the message for it. The line may hold the class code."""
        line = self._line_of(where)
        place = f"{self.path}, line {line}" if line else str(self.path)
        return line or 0, f"{place}: {dotted(where)}: {message}"

    def _line_of(self, where: Where) -> int | None:
        """The parser keeps no positions, so this finds the shortest opening that has the key."""
        while where and not _holds(self.values, where):
            where = where[:-1]
        if not where:
            return None
        counts = range(len(self.lines) + 1)
        return bisect.bisect_left(counts, True, key=lambda n: _holds(self._opening(n), where))

    def _opening(self, count: int) -> dict[str, Any]:
        """What the first lines say, with the rest of any value that they leave open."""
        for end in range(count, len(self.lines)):
            if end > count and not CLOSER.search(self.lines[end - 1]):
                continue
            try:
                return tomli.loads("".join(self.lines[:end]))
            except tomli.TOMLDecodeError:
                continue
        return self.values


def _holds(value: Any, where: Where) -> bool:
    for part in where:
        try:
            value = value[part]
        except (LookupError, TypeError):
            return False
    return True


def dotted(where: Where) -> str:
    keys = [clip(part) for part in where if isinstance(part, str)]
    return ".".join(key if re.fullmatch(r"[\w-]+", key) else f'"{key}"' for key in keys)


def read_config(path: Path) -> ConfigFile:
    lines = io.StringIO(_read_text(path), newline=None).readlines()
    try:
        return ConfigFile(path, lines, tomli.loads("".join(lines)))
    except tomli.TOMLDecodeError as error:
        line, fix = explain_syntax(error, lines)
        raise StartError(f"{path}, line {line}: {fix}") from None
    except (RecursionError, ValueError):
        raise StartError(f"{path}: a value is too deep or too long to read. Shorten it.") from None


def _read_text(path: Path) -> str:
    try:
        # The file is read again to place a mistake, and a pipe might also never end.
        if path.exists() and not path.is_file():
            raise StartError(f"RINGSIDE_CONFIG names {path}, which is not a file.")
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        message = f"RINGSIDE_CONFIG names {path}, which cannot be read ({error.strerror})."
        raise StartError(message) from None
    if len(raw) > MAX_FILE_BYTES:
        raise StartError(f"{path}: a course file may hold {MAX_FILE_BYTES // 1024} KiB at most.")
    try:
        # Course files may be UTF-16, as Notepad and PowerShell save them.
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise StartError(
            f"{path}, line {line}: this is not UTF-8. Save the file as plain text, in UTF-8."
        ) from None
