"""`ringside doctor`: the checks that `start` makes, and those of hosting, one to a line."""

import os
import shutil
from collections.abc import AsyncIterator
from datetime import timedelta
from pathlib import Path

from ringside.allowances import BPF_SWITCHED_OFF
from ringside.api.connections import HALL_CONNECTIONS, connection_limit
from ringside.catalogue import Catalogue, load_catalogue
from ringside.cli.exit_codes import ExitCode
from ringside.cli.exposure import describe_access, exposure_warnings
from ringside.cli.public_check import check_public_url
from ringside.course.offer import offered
from ringside.errors import HostProblem, StartError
from ringside.finding import Finding
from ringside.grafana.checkup import check_grafana
from ringside.grafana.latest_run import latest_linked_run
from ringside.installation import Installation
from ringside.lab_lines import SIGNALS
from ringside.manifest import MIB
from ringside.readiness import obstacle
from ringside.runner.base import Host
from ringside.runner.selection import examine_host, slots_for
from ringside.settings import Settings
from ringside.slots import CPUS_PER_SLOT
from ringside.telemetry.collector import Collector, ExportFailed

# Below this, SQLite may have no room for its write-ahead log.
LEAST_FREE_MIB = 64


async def doctor(settings: Settings) -> ExitCode:
    """Takes no lock and removes nothing, so it is safe beside a live backend."""
    catalogue = load_catalogue(settings.labs_dir)
    course = _check_class(settings, catalogue)
    # A lab that the course leaves out need not run here.
    code = await _check_host(settings, catalogue if course is None else course)
    passed = [
        course is not None,
        await _check_stream(settings),
        await _check_collector(settings),
        await _check_grafana(settings),
    ]
    return code or (ExitCode.OK if all(passed) else ExitCode.RINGSIDE_FAILED)


def _check_class(settings: Settings, catalogue: Catalogue) -> Catalogue | None:
    _say("ok", "Class", describe_access(settings))
    for text in exposure_warnings(settings):
        _say("warn", "Hosting", text)
    try:
        course = offered(catalogue, settings)
    except StartError as error:
        _say("FAIL", "Course", str(error))
        return None
    _say("ok", "Course", f"offers {len(list(course))} of {len(list(catalogue))} labs")
    return course


async def _check_host(settings: Settings, catalogue: Catalogue) -> ExitCode:
    if connection_limit() >= HALL_CONNECTIONS:
        _say("ok", "Files", f"room for {connection_limit()} connections")
    data_is_usable = _check_data_folder(settings)
    if (settings.site_dir / "index.html").exists():
        _say("ok", "Site", str(settings.site_dir))
    else:
        _say("warn", "Site", "It has not been built: `ringside start` builds it.")
    check = _check_cluster if settings.runner == "kubernetes" else _check_engine
    if (host := await check(settings, catalogue)) is None:
        return ExitCode.UNSUPPORTED_HOST
    if host.io_uring_problem is None:
        _say("ok", "io_uring", f"works in the hardened container, on Linux {host.kernel}")
    elif not any(obstacle(host, lab) == host.io_uring_problem for lab in catalogue):
        # Otherwise it is said below, with the labs that it stops.
        _say("warn", "io_uring", host.io_uring_problem)

    labs_by_reason: dict[str | None, list[str]] = {}
    for lab in catalogue:
        labs_by_reason.setdefault(obstacle(host, lab), []).append(lab.id)
    # There is nothing to repair in these.
    by_design = {BPF_SWITCHED_OFF, *(host.rules_out(x, x.with_defaults({})) for x in catalogue)}
    for reason, labs in labs_by_reason.items():
        names = ", ".join(labs)
        verdict = "ok" if not reason else "note" if reason in by_design else "FAIL"
        _say(verdict, "Labs", f"{names}: {reason}" if reason else names)
    if labs_by_reason.keys() - {None, *by_design}:
        return ExitCode.UNSUPPORTED_HOST
    return ExitCode.OK if data_is_usable else ExitCode.RINGSIDE_FAILED


async def _examine(settings: Settings) -> Host | None:
    installation = Installation(settings.data_dir)
    try:
        host = await examine_host(settings, installation.id, slots_for(settings)[-1], sweep=False)
    except HostProblem as problem:
        _say("FAIL", "Engine", str(problem))
        return None
    for title, complaint in host.passed_over.items():
        _say("note", "Engine", f"{title} does not work here: {complaint}")
    _say("ok", "Engine", host.description)
    return host


async def _check_engine(settings: Settings, _catalogue: Catalogue) -> Host | None:
    slots = slots_for(settings)
    if len(slots[0].cpus) < CPUS_PER_SLOT:
        _say("warn", "CPUs", "A server and its load must share one CPU: give Ringside two.")
    else:
        _say("ok", "CPUs", f"{len(slots)} slot(s): " + " | ".join(slot.cpu_list for slot in slots))
    if host := await _examine(settings):
        _check_limits(host)
    return host


async def _check_cluster(settings: Settings, catalogue: Catalogue) -> Host | None:
    from ringside.cli.cluster_check import check_namespace, check_pods

    if not await _report("Cluster", check_namespace(settings, catalogue)):
        return None
    host = await _examine(settings)
    return host if host and await _report("Pods", check_pods(settings, catalogue, host)) else None


async def _report(subject: str, findings: AsyncIterator[Finding]) -> bool:
    passed = True
    async for finding in findings:
        _say(finding.verdict, subject, finding.text)
        passed &= finding.verdict != "FAIL"
    return passed


def _check_limits(host: Host) -> None:
    unpinned = [warning for warning in host.warnings if warning.code == "no_cpuset_cgroup"]
    others = [warning for warning in host.warnings if warning not in unpinned]
    for warning in others:
        _say("warn", "Limits", warning.message)
    if not others:
        _say("ok", "Limits", "cgroups limit memory and processes")
    if unpinned:
        _say("warn", "Pinning", unpinned[0].message)
    else:
        _say("ok", "Pinning", "a cpuset confines each run to its slot")


async def _check_stream(settings: Settings) -> bool:
    if settings.public_url is None:
        _say(
            "note", "Stream", "Behind a proxy, set RINGSIDE_PUBLIC_URL to check the way through it."
        )
        return True
    findings = await check_public_url(settings.public_url)
    for finding in findings:
        _say(finding.verdict, "Stream", finding.text)
    return all(finding.verdict != "FAIL" for finding in findings)


async def _check_collector(settings: Settings) -> bool:
    if settings.otlp_endpoint is None:
        if settings.grafana_url:
            text = "Without RINGSIDE_OTLP_ENDPOINT, only `start --grafana` sends telemetry."
            _say("note", "OTLP", text)
        return True
    collector = Collector(settings.otlp_endpoint)
    try:
        # An empty request is valid, and stores nothing.
        for signal in SIGNALS:
            await collector.export(signal, b"")
    except ExportFailed as failure:
        fix = "start the collector, or set RINGSIDE_OTLP_ENDPOINT to its OTLP/HTTP port"
        _say("FAIL", "OTLP", f"{collector.address} takes no {signal}, as {failure}: {fix}.")
        return False
    finally:
        await collector.close()
    _say("ok", "OTLP", f"{collector.address} takes {', '.join(SIGNALS)}")
    return True


async def _check_grafana(settings: Settings) -> bool:
    if settings.grafana_url is None:
        return True
    retention = timedelta(days=settings.grafana_retention_days)
    run = latest_linked_run(Installation(settings.data_dir).database, retention)
    return await _report("Grafana", check_grafana(settings.grafana_url, run))


def _check_data_folder(settings: Settings) -> bool:
    folder = settings.data_dir
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    usable = os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)
    if usable:
        _say("ok", "Data", str(folder))
    else:
        _say("FAIL", "Data", f"{folder} cannot be written: set RINGSIDE_DATA_DIR.")
    return usable and _check_disk(settings, nearest)


def _check_disk(settings: Settings, folder: Path) -> bool:
    free_mib = shutil.disk_usage(folder).free // MIB
    database = Installation(settings.data_dir).database
    used_mib = database.stat().st_size // MIB if database.exists() else 0
    most_mib = settings.course.retention.max_database_mib
    state = f"{free_mib} MiB free, and the database has {used_mib} of its {most_mib} MiB"
    if free_mib < LEAST_FREE_MIB:
        _say("FAIL", "Disk", f"{state}: free some space, or set RINGSIDE_DATA_DIR.")
    elif free_mib < most_mib - used_mib:
        _say("warn", "Disk", f"{state}: free some space, or lower the course's max_database_mib.")
    else:
        _say("ok", "Disk", state)
    return free_mib >= LEAST_FREE_MIB


def _say(verdict: str, subject: str, text: str) -> None:
    print(f"{verdict:<5}{subject:<10}{text}", flush=True)
