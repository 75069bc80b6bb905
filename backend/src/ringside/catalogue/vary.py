"""A request for one run over several values of one number."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from ringside.catalogue.manifest import ComparisonRule, IntParam, Manifest, Params
from ringside.catalogue.params import check_params
from ringside.errors import Refusal, clip

MIN_VALUES, MAX_VALUES = 2, 8


class Variation(BaseModel):
    """The parameter that a run varies, and its values from the lowest up."""

    param: str
    values: list[int]


def params_at_each(params: Params, vary: Variation | None) -> list[Params]:
    """What the lab is run with, in order. With nothing varied, that is once."""
    return [params | {vary.param: value} for value in vary.values] if vary else [params]


def as_assignments(params: Params, vary: Variation | None) -> str:
    """Such as `conns=1,8,64 depth=1`."""
    varied = {vary.param: ",".join(map(str, vary.values))} if vary else {}
    return " ".join(f"{name}={value}" for name, value in (params | varied).items())


def compares_rows(lab: Manifest, params: Params) -> bool:
    """By its headline's rules, or if it has none that compare, by its claims."""
    if rules := [rule for rule in lab.headline if isinstance(rule, ComparisonRule)]:
        return any(rule.applies(params) for rule in rules)
    return any(claim.test for claim in lab.claims)


def check_request(
    lab: Manifest, given: Mapping[str, Any], vary: tuple[str, Sequence[object]] | None
) -> tuple[Params, Variation | None]:
    """As `check_params`, at every value. The varied parameter comes back at its lowest."""
    if vary is None:
        return check_params(lab, given), None
    name, values = vary
    numbers = [key for key, param in lab.params.items() if isinstance(param, IntParam)]
    if name not in numbers:
        known = ", ".join(numbers) or "none"
        message = f'{lab.id} has no number "{clip(name)}" to vary. It has {known}.'
        raise _refusal("unknown_parameter", message)
    if not MIN_VALUES <= len(values) <= MAX_VALUES:
        message = f"Vary {name} over {MIN_VALUES} to {MAX_VALUES} values, not {len(values)}."
        raise _refusal("out_of_range", message)
    points = [_check_point(lab, given, name, value) for value in values]
    checked = sorted(int(point[name]) for point in points)
    if twice := [value for value in checked if checked.count(value) > 1]:
        raise _refusal("out_of_range", f"The values have {twice[0]} more than once.")
    if name in given and given[name] not in checked:
        raise _refusal("out_of_range", f"{name} is both set and varied: leave one out.")
    if not all(compares_rows(lab, point) for point in points):
        message = f"{lab.id} compares no rows with these settings, so it has no ratio to plot."
        raise _refusal("cannot_vary", message)
    if not any(lab.params[name].applies(point) for point in points):
        raise _refusal("cannot_vary", f"{name} has no effect with these settings.")
    if any(lab.columns_at(point) != lab.columns_at(points[0]) for point in points):
        raise _refusal("cannot_vary", f"These values of {name} give tables of different columns.")
    return points[0] | {name: checked[0]}, Variation(param=name, values=checked)


def _check_point(lab: Manifest, given: Mapping[str, Any], name: str, value: object) -> Params:
    try:
        return check_params(lab, {**given, name: value})
    except Refusal as refusal:
        if refusal.code == "over_memory_limit":
            raise _refusal(refusal.code, f"At {name}={value}: {refusal.message}") from None
        if refusal.field == name:
            raise _refusal(refusal.code, refusal.message) from None
        raise


def _refusal(code: str, message: str) -> Refusal:
    return Refusal(422, code, message, field="vary")
