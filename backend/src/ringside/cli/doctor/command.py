"""`ringside doctor`: the checks that `start` makes, and those of hosting, one to a line."""

from collections.abc import AsyncIterator, Iterable
from datetime import timedelta

from ringside.api.connections import LARGE_CLASS_CONNECTIONS, connection_limit
from ringside.catalogue.allowlists import BPF_SWITCHED_OFF
from ringside.catalogue.loading import Catalogue, load_catalogue
from ringside.classroom.course_file import course_warnings, plan_of
from ringside.cli.doctor.data import check_data, check_disk
from ringside.cli.doctor.finding import Finding
from ringside.cli.doctor.grafana import check_grafana
from ringside.cli.doctor.public_url import check_public_url
from ringside.cli.doctor.report import Report
from ringside.cli.exit_codes import ExitCode
from ringside.cli.exposure import describe_access, exposure_warnings, reader_code_problem
from ringside.config.settings import Settings
from ringside.errors import HostProblem, StartError
from ringside.installation import Installation
from ringside.output.lines import SIGNALS
from ringside.runner.base import EngineFailure, Host
from ringside.runner.engine.causes import NoEngine
from ringside.runner.engine.runner import ContainerRunner
from ringside.runner.selection import examine_host, slots_for
from ringside.runner.slots import CPUS_PER_SLOT
from ringside.scheduling.readiness import obstacle
from ringside.storage.latest_run import latest_linked_run
from ringside.telemetry.collector import Collector, ExportFailed


async def doctor(settings: Settings, *, as_json: bool) -> ExitCode:
    """Takes no lock and removes nothing, so it is safe beside a live backend."""
    report, catalogue = Report(as_json=as_json), load_catalogue(settings.labs_dir)
    course = _check_class(report, settings, catalogue)
    # A lab that the course leaves out need not run here.
    code = await _check_host(report, settings, catalogue if course is None else course)
    passed = [
        course is not None,
        await _check_stream(report, settings),
        await _check_collector(report, settings),
        await _check_grafana(report, settings),
    ]
    code = code or (ExitCode.OK if all(passed) else ExitCode.RINGSIDE_FAILED)
    report.finish(settings, code)
    return code


def _check_class(report: Report, settings: Settings, catalogue: Catalogue) -> Catalogue | None:
    report.say("ok", "Class", describe_access(settings))
    for text in exposure_warnings(settings):
        report.say("warn", "Hosting", text)
    try:
        course = plan_of(catalogue, settings).offers.course
    except StartError as error:
        for line in str(error).splitlines():
            report.say("FAIL", "Course", line)
        return None
    for text in course_warnings(settings, settings.course):
        report.say("warn", "Course", text)
    report.say("ok", "Course", f"offers {len(list(course))} of {len(list(catalogue))} labs")
    return course


async def _check_host(report: Report, settings: Settings, catalogue: Catalogue) -> ExitCode:
    if connection_limit() >= LARGE_CLASS_CONNECTIONS:
        report.say("ok", "Files", f"room for {connection_limit()} connections")
    data_is_usable = await _check_storage(report, settings)
    if (settings.site_dir / "index.html").exists():
        report.say("ok", "Site", str(settings.site_dir))
    else:
        report.say("warn", "Site", "It has not been built: `ringside start` builds it.")
    check = _check_cluster if settings.runner == "kubernetes" else _check_engine
    if (host := await check(report, settings, catalogue)) is None:
        return ExitCode.UNSUPPORTED_HOST
    if host.io_uring_problem is None:
        report.say("ok", "io_uring", f"works in the hardened container, on Linux {host.kernel}")
    elif not any(obstacle(host, lab) == host.io_uring_problem for lab in catalogue):
        # Otherwise it is said below, with the labs that it stops.
        report.say("warn", "io_uring", host.io_uring_problem)
    if problem := reader_code_problem(settings, host):
        report.say("warn", "Exercises", problem)
    for lack in host.kernel_lacks:
        report.say("warn", "Kernel", lack)

    labs_by_reason: dict[str | None, list[str]] = {}
    for lab in catalogue:
        labs_by_reason.setdefault(obstacle(host, lab), []).append(lab.id)
    # There is nothing to repair in these.
    by_design = {BPF_SWITCHED_OFF, *(host.rules_out(x, x.with_defaults({})) for x in catalogue)}
    for reason, labs in labs_by_reason.items():
        names = ", ".join(labs)
        verdict = "ok" if not reason else "note" if reason in by_design else "FAIL"
        report.say(verdict, "Labs", f"{names}: {reason}" if reason else names)
    if labs_by_reason.keys() - {None, *by_design}:
        return ExitCode.UNSUPPORTED_HOST
    return ExitCode.OK if data_is_usable else ExitCode.RINGSIDE_FAILED


async def _examine(report: Report, settings: Settings, catalogue: Catalogue) -> Host | None:
    installation, slot = Installation(settings.data_dir), slots_for(settings)[-1]
    try:
        report.host = await examine_host(settings, installation.id, slot, catalogue, sweep=False)
    except NoEngine as problem:
        *earlier, last = problem.failures
        _note_passed_over(report, earlier)
        report.say("FAIL", "Engine", str(last))
    except HostProblem as problem:
        report.say("FAIL", "Engine", str(problem))
    else:
        _note_passed_over(report, report.host.passed_over)
        report.say("ok", "Engine", report.host.description)
    return report.host


def _note_passed_over(report: Report, failures: Iterable[EngineFailure]) -> None:
    for each in failures:
        text = f"{each.title} does not work here: {each.cause.rstrip('?')}. To use it, {each.fix}."
        report.say("note", "Engine", text)


async def _check_engine(report: Report, settings: Settings, catalogue: Catalogue) -> Host | None:
    slots = slots_for(settings)
    if len(slots[0].cpus) < CPUS_PER_SLOT:
        report.say("warn", "CPUs", "A server and its load must share one CPU: give Ringside two.")
    else:
        report.say(
            "ok", "CPUs", f"{len(slots)} slot(s): " + " | ".join(slot.cpu_list for slot in slots)
        )
    if host := await _examine(report, settings, catalogue):
        _check_limits(report, host)
        assert isinstance(host.runner, ContainerRunner)
        problem = host.runner.sandbox.network_problem()
        if problem and (names := ", ".join(lab.id for lab in catalogue if lab.companions)):
            report.say("warn", "Networks", f"{names} will lack rows, as {problem}.")
    return host


async def _check_cluster(report: Report, settings: Settings, catalogue: Catalogue) -> Host | None:
    from ringside.cli.doctor.cluster import check_namespace, check_pods

    if not await _relay(report, "Cluster", check_namespace(settings, catalogue)):
        return None
    host = await _examine(report, settings, catalogue)
    return (
        host
        if host and await _relay(report, "Pods", check_pods(settings, catalogue, host))
        else None
    )


async def _relay(report: Report, subject: str, findings: AsyncIterator[Finding]) -> bool:
    passed = True
    async for finding in findings:
        report.say(finding.verdict, subject, finding.text)
        passed &= finding.verdict != "FAIL"
    return passed


def _check_limits(report: Report, host: Host) -> None:
    unpinned = [warning for warning in host.warnings if warning.code == "no_cpuset_cgroup"]
    others = [warning for warning in host.warnings if warning not in unpinned]
    for warning in others:
        report.say("warn", "Limits", warning.message)
    if not others:
        report.say("ok", "Limits", "cgroups limit memory and processes")
    if unpinned:
        report.say("warn", "Pinning", unpinned[0].message)
    else:
        report.say("ok", "Pinning", "a cpuset confines each run to its slot")


async def _check_stream(report: Report, settings: Settings) -> bool:
    if settings.public_url is None:
        report.say(
            "note", "Stream", "Behind a proxy, set RINGSIDE_PUBLIC_URL to check the way through it."
        )
        return True
    findings = await check_public_url(settings.public_url)
    for finding in findings:
        report.say(finding.verdict, "Stream", finding.text)
    return all(finding.verdict != "FAIL" for finding in findings)


async def _check_collector(report: Report, settings: Settings) -> bool:
    if settings.otlp_endpoint is None:
        if settings.grafana_url:
            text = "Without RINGSIDE_OTLP_ENDPOINT, only `start --grafana` sends telemetry."
            report.say("note", "OTLP", text)
        return True
    collector = Collector(settings.otlp_endpoint)
    try:
        # An empty request is valid, and stores nothing.
        for signal in SIGNALS:
            await collector.export(signal, b"")
    except ExportFailed as failure:
        fix = "start the collector, or set RINGSIDE_OTLP_ENDPOINT to its OTLP/HTTP port"
        report.say("FAIL", "OTLP", f"{collector.address} takes no {signal}, as {failure}: {fix}.")
        return False
    finally:
        await collector.close()
    report.say("ok", "OTLP", f"{collector.address} takes {', '.join(SIGNALS)}")
    return True


async def _check_grafana(report: Report, settings: Settings) -> bool:
    if settings.grafana_url is None:
        return True
    retention = timedelta(days=settings.grafana_retention_days)
    run = latest_linked_run(Installation(settings.data_dir).database, retention)
    return await _relay(report, "Grafana", check_grafana(settings.grafana_url, run))


async def _check_storage(report: Report, settings: Settings) -> bool:
    if not await _relay(report, "Data", check_data(settings)):
        return False
    disk = check_disk(settings)
    report.say(disk.verdict, "Disk", disk.text)
    return disk.verdict != "FAIL"
