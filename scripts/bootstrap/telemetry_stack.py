"""A real Prometheus, a real OpenTelemetry Collector and Grafana's query grammars, for tests."""

from __future__ import annotations

from bootstrap.places import ROOT, cache_dir
from bootstrap.steps import fingerprint, run, sources, step
from bootstrap.tools import Tools

TIER = ROOT / "deploy" / "tests" / "telemetry"
# One module for both programs, so that what they share is compiled once.
MODULE = TIER / "stack"
GRAMMARS = TIER / "grammars"

PROGRAMS = ["./collector", "github.com/prometheus/prometheus/cmd/prometheus"]
# Without service discovery, optimisation and symbols, the build takes less than half the time.
FLAGS = ["-tags=remove_all_sd", "-gcflags=all=-N -l", "-ldflags=-s -w"]


def install(tools: Tools) -> Tools:
    """Puts `prometheus` and `collector` on PATH. Go's cache keeps the work of a build cut short."""
    code = sources(MODULE)
    # By content alone, so that checkouts share the programs.
    inputs = fingerprint(*FLAGS, *PROGRAMS, *(path.read_text() for path in code))
    folder = cache_dir() / "envs" / f"telemetry-{inputs[:8]}"
    go = cache_dir() / "go"
    tools = tools.with_variables(
        GOPATH=str(go),
        GOCACHE=str(go / "build"),
        CGO_ENABLED="0",
        GOFLAGS="-modcacherw -buildvcs=false",
    )

    def build() -> None:
        run(["go", "build", "-v", *FLAGS, "-o", f"{folder}/", *PROGRAMS], env=tools.env, cwd=MODULE)

    def packages() -> None:
        run(["npm", "ci"], env=tools.user_env, cwd=GRAMMARS)

    step("Building Prometheus and the OpenTelemetry Collector", folder, inputs, build)
    pins = fingerprint(str(tools.toolchain), GRAMMARS / "package-lock.json")
    step("Installing Grafana's query grammars", GRAMMARS / "node_modules", pins, packages)
    return tools.with_path(folder)
