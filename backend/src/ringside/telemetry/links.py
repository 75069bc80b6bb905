"""Links from a run to its dashboard. None leads to Explore, which a Viewer may not open."""

from datetime import datetime, timedelta
from urllib.parse import urlencode

from ringside.runs import Link

DASHBOARD_UID = "ringside-run"
RUN_VARIABLE = "run"
TRACE_VARIABLE = "trace"
TRACE_PANEL_ID = 100
LOGS_PANEL_ID = 101

# Room for the first and last points, and for an engine whose clock is a little off.
PADDING = timedelta(seconds=5)
# Grafana's shortest, unless its operator allows less.
LIVE_REFRESH = "5s"


def live_links(grafana_url: str, run_id: str, started_at: datetime) -> list[Link]:
    view = {**_view(run_id, started_at, None), "refresh": LIVE_REFRESH}
    return [_link("Live dashboard", grafana_url, view)]


def final_links(
    grafana_url: str, run_id: str, started_at: datetime, ended_at: datetime, trace_id: str | None
) -> list[Link]:
    """The trace is named by its id, since Tempo's search lags and its lookup does not."""
    view: dict[str, str | int] = _view(run_id, started_at, ended_at)
    panels = {"Logs": LOGS_PANEL_ID}
    if trace_id:
        view[f"var-{TRACE_VARIABLE}"] = trace_id
        panels = {"Trace": TRACE_PANEL_ID, **panels}
    return [
        _link("Dashboard", grafana_url, view),
        *(_link(title, grafana_url, {**view, "viewPanel": n}) for title, n in panels.items()),
    ]


def _view(run_id: str, started_at: datetime, ended_at: datetime | None) -> dict[str, str | int]:
    return {
        f"var-{RUN_VARIABLE}": run_id,
        "from": _epoch_ms(started_at - PADDING),
        "to": _epoch_ms(ended_at + PADDING) if ended_at else "now",
    }


def _link(title: str, grafana_url: str, view: dict[str, str | int]) -> Link:
    return Link(title=title, url=f"{grafana_url.rstrip('/')}/d/{DASHBOARD_UID}?{urlencode(view)}")


def _epoch_ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
