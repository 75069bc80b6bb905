"""How long a new run would have to measure, to resolve what this one could not."""

import math

from ringside.catalogue.manifest import IntParam, Manifest, Params
from ringside.runs import EQUIVALENT_WITHIN, Comparison, Longer

# The part of a half-width that no length of run removes, as in labs/src/measure/statistics.hpp.
PROCESS_LUCK = 0.02
# An interval's width is itself an estimate, so a run that is only a little longer is not worth it.
LEAST_FACTOR = 2


def longer_run(lab: Manifest, params: Params, comparisons: list[Comparison]) -> Longer | None:
    """For the metrics of the headline, if one of those is unresolved, and otherwise for any."""
    unresolved = [c for c in comparisons if c.finding == "unresolved" and c.low > 0 and c.ratio > 0]
    param = lab.params.get(lab.length)
    if not unresolved or not isinstance(param, IntParam) or not param.applies(params):
        return None
    rules = lab.comparison_rules_at(params)
    leading = [c for c in unresolved if any(r.covers(c.row, c.baseline, c.metric) for r in rules)]
    factor = max(LEAST_FACTOR, *map(_time_factor, leading or unresolved))
    length = int(params[lab.length])
    if length >= param.max:
        return None
    needed = math.ceil(length * factor)
    return Longer(param=lab.length, value=min(needed, param.max), enough=needed <= param.max)


def _time_factor(comparison: Comparison) -> float:
    """Scatter falls with the square root of the time, until the interval clears 1 or fits in 5%."""
    distance = abs(math.log(comparison.ratio))
    wanted = max(distance, math.log1p(EQUIVALENT_WITHIN) - distance)
    half_width = math.log(max(comparison.high, comparison.low) / comparison.low) / 2
    return (half_width**2 - PROCESS_LUCK**2) / (wanted**2 - PROCESS_LUCK**2)
