"""Checks a reader's parameters against a lab's manifest."""

import json
import math
from collections.abc import Mapping
from typing import Any

from ringside.catalogue.manifest import MIB, IntParam, Manifest, Params
from ringside.errors import Refusal, clip


def check_params(lab: Manifest, given: Mapping[str, Any]) -> Params:
    """Returns every parameter, with defaults filled in, or raises a Refusal that names one."""
    for name, value in given.items():
        param = lab.params.get(name)
        if param is None:
            known = ", ".join(lab.params) or "none"
            message = f'{lab.id} has no parameter "{clip(name)}". It takes {known}.'
            raise Refusal(422, "unknown_parameter", message, field=clip(name))
        if not param.accepts(value):
            code = "out_of_range" if type(value) is type(param.default) else "wrong_type"
            message = f"{name} must be {param.expectation}, not {_describe(value)}."
            raise Refusal(422, code, message, field=name)
    params = lab.with_defaults(given)
    _check_memory(lab, params)
    return params


def _describe(value: object) -> str:
    if isinstance(value, list):
        return "a list"
    if isinstance(value, dict):
        return "an object"
    return clip(json.dumps(value, ensure_ascii=False, default=str))


def _check_memory(lab: Manifest, params: Params) -> None:
    needed = lab.memory_bytes(params)
    if needed <= lab.limits.memory_mib * MIB:
        return
    # What each parameter's lowest value would leave, so that the best one to lower comes first.
    remaining = {
        name: lab.memory_bytes(params | {name: param.min})
        for name, param in lab.params.items()
        if isinstance(param, IntParam)
    }
    culprits = sorted(
        (name for name in remaining if remaining[name] < needed), key=remaining.__getitem__
    )
    message = (
        f"These values need about {math.ceil(needed / MIB)} MiB of memory, "
        f"and {lab.id} may use {lab.limits.memory_mib} MiB."
    )
    if culprits:
        message += f" Lower {' or '.join(culprits)}."
    raise Refusal(422, "over_memory_limit", message, field=next(iter(culprits), None))
