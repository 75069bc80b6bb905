"""What `ringside doctor` prints: a line for each check, or one JSON object for a bug report."""

import json
import os
import platform
import re
import sys
from contextlib import suppress
from pathlib import Path

from ringside import checkout
from ringside.config.settings import Settings
from ringside.runner.base import Host
from ringside.runner.engine.runner import ContainerRunner
from ringside.runs import JsonObject

# Any other setting is only said to be set, so a new one stays private until it is listed here.
PUBLIC_SETTINGS = {
    *("runner", "port", "base_path", "allow_host_network", "enable_bpf", "max_queued"),
    *("deadline_grace_s", "keepalive_s", "log_format", "kubernetes_slots", "kubernetes_cpus"),
    *("data_dir", "cache_dir", "engine_socket", "engine_wait_s"),
}
URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


class Report:
    """Collects the checks' results, and prints them."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._checks: list[JsonObject] = []
        self.host: Host | None = None

    def say(self, verdict: str, subject: str, text: str) -> None:
        self._checks.append({"verdict": verdict, "subject": subject, "text": text})
        if not self._as_json:
            print(f"{verdict:<5}{subject:<10}{text}", flush=True)

    def finish(self, settings: Settings, exit_code: int) -> None:
        if not self._as_json:
            return
        whole = {
            "version": checkout.version(),
            "exit_code": exit_code,
            "host": _describe_host(),
            "engine": self.host and _describe_engine(self.host),
            "settings": _describe_settings(settings),
            "checks": self._checks,
        }
        print(json.dumps(_for_strangers(whole), indent=2), flush=True)


def _describe_host() -> JsonObject:
    system = platform.system()
    with suppress(OSError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return {
        "system": system,
        "kernel": platform.release(),
        "machine": platform.machine(),
        "libc": " ".join(platform.libc_ver()),
        "python": sys.version.split()[0],
        "cpus": os.process_cpu_count(),
        "root": os.geteuid() == 0,
        "cgroup_version": 2 if Path("/sys/fs/cgroup/cgroup.controllers").exists() else 1,
        "systemd": Path("/run/systemd/system").is_dir(),
    }


def _describe_engine(host: Host) -> JsonObject:
    described: JsonObject = {"description": host.description, "kernel": host.kernel}
    if isinstance(host.runner, ContainerRunner):
        facts = vars(host.runner.sandbox.facts)
        described |= {k: sorted(v) if isinstance(v, frozenset) else v for k, v in facts.items()}
    return described


def _describe_settings(settings: Settings) -> JsonObject:
    """Those that the operator has set."""
    public = settings.model_dump(mode="json", include=PUBLIC_SETTINGS)
    chosen = settings.model_fields_set - {"toolchain_dir", "build_dir"}
    return {name: public.get(name, "(set)") for name in sorted(chosen)}


def _for_strangers(value: object) -> object:
    """An engine's error may quote a URL with a password, and a path may name its user."""
    if isinstance(value, dict):
        return {key: _for_strangers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_for_strangers(each) for each in value]
    if isinstance(value, str):
        return URL_CREDENTIALS.sub("…@", value).replace(f"{Path.home()}/", "~/")
    return value
