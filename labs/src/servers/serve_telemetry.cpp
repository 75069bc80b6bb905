#include "servers/serve_telemetry.hpp"

#include <fmt/format.h>

#include <semaphore>

namespace ringside {
namespace {

constexpr Nanos kLastExportWait = 1s;

std::atomic<bool> abandoned{false};

}  // namespace

// Outlives its owner if a collector hangs.
struct ServeTelemetry::Shared {
  std::unique_ptr<Service> service;
  ServerMeters meters;
  std::binary_semaphore stopping{0};
  std::binary_semaphore stopped{0};

  void export_until_stopped(const ServerKind& kind, Nanos interval) {
    export_meters(kind);
    for (bool last = false; !last;) {
      last = stopping.try_acquire_for(interval);
      export_meters(kind);
    }
    service.reset();
    stopped.release();
  }

  void export_meters(const ServerKind& kind) const {
    std::vector<Metric> metrics = read_meters(meters, kind.protocol);
    // OTEL_SERVICE_NAME gives the demo's three servers one name.
    for (Metric& metric : metrics) {
      for (auto& point : metric.points) point.attributes.emplace_back("ringside.server", kind.name);
    }
    service->export_metrics(metrics);
  }
};

ServeTelemetry::ServeTelemetry(const ServerKind& kind) : kind_(kind) {
  auto service = Service::from_environment(kind.name);
  if (!service) return;
  const Nanos interval = metric_interval_from_environment();
  shared_ = std::make_shared<Shared>();
  shared_->service = std::move(service);
  exporter_ = std::thread(&Shared::export_until_stopped, shared_, std::cref(kind), interval);
}

ServeTelemetry::~ServeTelemetry() {
  if (!shared_) return;
  shared_->stopping.release();
  if (shared_->stopped.try_acquire_for(kLastExportWait)) {
    exporter_.join();
    return;
  }
  std::fputs("ringside-lab: the collector did not take the last telemetry in time\n", stderr);
  abandoned = true;
  exporter_.detach();
}

void ServeTelemetry::serve(ServerContext context) {
  if (!shared_) return kind_.serve(context);
  Service& service = *shared_->service;
  context.meters = &shared_->meters;
  context.telemetry = &service;
  context.on_listening = [&, announce = context.on_listening](std::uint16_t port) {
    meter::target = &shared_->meters;  // Only now, so that a probe's ring is not metered.
    service.log(Severity::info, fmt::format("{} listening on port {}", kind_.name, port), nullptr);
    announce(port);
  };
  kind_.serve(context);
  service.log(Severity::info, fmt::format("{} stopped", kind_.name), nullptr);
}

bool abandoned_an_export() { return abandoned; }

}  // namespace ringside
