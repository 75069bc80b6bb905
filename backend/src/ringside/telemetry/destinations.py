"""Where telemetry goes, and where readers find it."""

import asyncio
from datetime import datetime, timedelta

from ringside.config.settings import Settings
from ringside.runs import Link, Run, now
from ringside.telemetry.collector import Collector
from ringside.telemetry.forwarder import Forwarder
from ringside.telemetry.links import final_links, live_links


class Destinations:
    """The collector's and Grafana's addresses. Those of a managed Grafana are set later."""

    def __init__(self, settings: Settings) -> None:
        self.otlp_endpoint = settings.otlp_endpoint
        self.grafana_url = settings.grafana_url
        self._retention = timedelta(days=settings.grafana_retention_days)
        self._forwarders: dict[str, Forwarder] = {}

    def forwarder(self) -> Forwarder | None:
        """For a run that starts now. It keeps this one to its end."""
        if self.otlp_endpoint is None:
            return None
        if self.otlp_endpoint not in self._forwarders:
            self._forwarders[self.otlp_endpoint] = Forwarder(Collector(self.otlp_endpoint))
        return self._forwarders[self.otlp_endpoint]

    def links(self, run: Run, ended_at: datetime | None) -> list[Link]:
        """Live links while there is no end, then fixed ones, and none once the data has gone."""
        # A run that sent no telemetry would open an empty dashboard.
        if not self.grafana_url or not run.exported or not run.started_at:
            return []
        if now() - run.started_at > self._retention:
            return []
        if ended_at is None:
            return live_links(self.grafana_url, run.id, run.started_at)
        return final_links(self.grafana_url, run.id, run.started_at, ended_at, run.trace_id)

    async def flush(self, timeout_s: float) -> None:
        """Sends what is still waiting. For when no more runs will come."""
        await asyncio.gather(*(each.close(timeout_s) for each in self._forwarders.values()))
