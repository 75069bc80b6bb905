"""The backend's own Prometheus metrics. No label takes its value from a caller."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from ringside import checkout
from ringside.runs import Run
from ringside.service import Service

REQUEST_BUCKETS_S = (0.005, 0.025, 0.1, 0.25, 1, 5)
RUN_BUCKETS_S = (1, 5, 15, 30, 60, 90, 180, 600, 1800)


class Metrics:
    """The counters, gauges and histograms that /metrics shows."""

    def __init__(self, service: Service) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("ringside", "The release.", registry=registry).info({"version": checkout.version()})

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"ringside_{name}", text, labels, registry=registry)

        def histogram(name: str, text: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
            return Histogram(f"ringside_{name}", text, labels, registry=registry, buckets=buckets)

        def gauge(name: str, text: str, read: Callable[[], float]) -> None:
            Gauge(f"ringside_{name}", text, registry=registry).set_function(read)

        self._requests = counter("http_requests", "Answers begun.", "method", "route", "status")
        self._request_s = histogram(
            "http_request_seconds", "Time to an answer's headers.", REQUEST_BUCKETS_S, "route"
        )
        self._runs = counter("runs", "Runs that have ended.", "lab", "status", "error")
        self._wait_s = histogram("run_wait_seconds", "Time in the queue.", RUN_BUCKETS_S)
        self._run_s = histogram("run_seconds", "Time in a slot.", RUN_BUCKETS_S, "lab")

        load = service.scheduler.load
        gauge("runs_queued", "Runs that wait.", lambda: load().queued)
        gauge("runs_running", "Runs under way.", lambda: load().running)
        gauge("slots", "Runs that can be under way at once.", lambda: load().slots)
        gauge("paused", "1 while the instructor has paused the queue.", lambda: load().paused)
        gauge("streams", "Open event streams.", lambda: service.journal.streams)
        gauge("database_bytes", "The size of the database.", service.store.size_bytes)
        gauge("students", "Students who have joined.", service.roster.count)
        gauge(
            "labs_available",
            "Labs that this host can run.",
            lambda: sum(service.readiness.reason(lab) is None for lab in service.catalogue),
        )

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._request_s.labels(route).observe(seconds)

    def count_run(self, run: Run, wait_s: float, run_s: float | None) -> None:
        self._runs.labels(run.lab, run.status, run.error.kind if run.error else "").inc()
        if run_s is not None:
            self._wait_s.observe(wait_s)
            self._run_s.labels(run.lab).observe(run_s)
