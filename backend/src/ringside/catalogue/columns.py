"""Expands the standard columns that a manifest refers to. site/src/build/columns.ts does too."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ringside.catalogue.manifest import Column
from ringside.errors import StartError, clip, first_fault

ALL_OTHERS = "*"


def expand_columns(entries: list[Any], standard_file: Path) -> list[Any]:
    """A manifest's `columns`, each spelt out. Raises ValueError for an unknown standard column.

    The file is read only if an entry refers to it.
    """
    references = [entry for entry in entries if isinstance(entry, dict) and "standard" in entry]
    if not references:
        return entries
    standard = _read_standard(standard_file)
    named = [each.get("standard", each.get("key")) for each in entries if isinstance(each, dict)]

    def checked(keys: object) -> list[str]:
        if not isinstance(keys, list):
            raise ValueError("columns: except must be a list of keys")
        for key in keys:
            if not isinstance(key, str) or key not in standard:
                known = ", ".join(standard)
                raise ValueError(f'columns: "{clip(str(key))}" is not standard. Those are {known}')
        return keys

    columns = []
    for entry in entries:
        if entry not in references:
            columns.append(entry)
            continue
        changes = dict(entry)
        if (wanted := changes.pop("standard")) == ALL_OTHERS:
            left_out = named + checked(changes.pop("except", []))
            keys = [key for key in standard if key not in left_out]
        else:
            keys = checked([wanted])
        for key in keys:
            fields = standard[key] | changes
            columns.append({name: value for name, value in fields.items() if value is not None})
    return columns


def _read_standard(path: Path) -> dict[str, dict[str, Any]]:
    try:
        columns = TypeAdapter(list[Column]).validate_json(path.read_bytes())
    except OSError as error:
        raise StartError(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        raise StartError(f"{path}: {first_fault(error)}") from None
    return {column.key: column.model_dump(exclude_unset=True) for column in columns}
