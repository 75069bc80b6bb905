"""Pieces of queries that select one run, and are right for a run of a few seconds."""

from ringside.telemetry.links import RUN_VARIABLE, TRACE_VARIABLE

# The variables are text boxes. Of Grafana's formats only this one encodes both quotes and
# backslashes, and it leaves an id as it is.
RUN = f"${{{RUN_VARIABLE}:percentencode}}"
TRACE = f"${{{TRACE_VARIABLE}:percentencode}}"

# Holds two exports even in the longest run, which exports less often than every second.
WINDOW_S = 15


def series(metric: str, *matchers: str) -> str:
    return metric + "{" + ", ".join([f'service_instance_id="{RUN}"', *matchers]) + "}"


def current(function: str, by: str, selector: str) -> str:
    """Ends with the series' last sample: the negative offset looks for one that is yet to come."""
    window = f"{selector}[{WINDOW_S}s]"
    goes_on = f"present_over_time({window} offset -{WINDOW_S - 1}s)"
    return f"sum by ({by}) ({function}({window}) and {goes_on})"


def per_second(by: str, selector: str) -> str:
    """From the last two samples. `rate` would smear and extrapolate over most of a short run."""
    return current("irate", by, selector)


def quantile(share: float, by: str, buckets: str) -> str:
    """A second without requests has no quantile, and `>= 0` drops its NaN."""
    return f"histogram_quantile({share}, {per_second(f'le, {by}', buckets)}) >= 0"


def total(by: str, selector: str) -> str:
    """A run's counters start from zero, so the last value is exact where `increase` estimates."""
    return f"sum by ({by}) (last_over_time({selector}[$__range]))"


def ratio(numerator: str, denominator: str) -> str:
    return f"{numerator} / ({denominator} > 0)"
