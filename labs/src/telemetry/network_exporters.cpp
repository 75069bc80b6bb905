// The SDK's own OTLP exporters. They read their endpoints, headers, time-outs and certificates from
// the environment. It leaves the choice of exporter and sampler to the program, so that is here.
#include <fmt/format.h>
#include <opentelemetry/exporters/otlp/otlp_grpc_exporter_factory.h>
#include <opentelemetry/exporters/otlp/otlp_grpc_exporter_options.h>
#include <opentelemetry/exporters/otlp/otlp_grpc_log_record_exporter_factory.h>
#include <opentelemetry/exporters/otlp/otlp_grpc_metric_exporter_factory.h>
#include <opentelemetry/exporters/otlp/otlp_http_exporter_factory.h>
#include <opentelemetry/exporters/otlp/otlp_http_log_record_exporter_factory.h>
#include <opentelemetry/exporters/otlp/otlp_http_metric_exporter_factory.h>
#include <strings.h>

#include <charconv>

#include "telemetry/exporters.hpp"
#include "telemetry/service.hpp"

namespace ringside {
namespace {

namespace otlp = otel::exporter::otlp;

// The standard's default is to trace every call, which costs an echo server much of its throughput.
constexpr Sampling kDefaultSampling{.ratio = 0.001};
constexpr Nanos kCollectorTimeout = 250ms;

// An empty variable counts as unset.
std::string variable(const std::string& name, std::string_view otherwise = {}) {
  const char* value = std::getenv(name.c_str());
  return std::string(value != nullptr && *value != '\0' ? value : otherwise);
}

[[noreturn]] void refuse(const std::string& name, std::string_view expected) {
  throw UsageError(fmt::format("{} must be {}, not '{}'", name, expected, variable(name)));
}

double number(const std::string& name, double otherwise, double low, double high) {
  const std::string text = variable(name);
  if (text.empty()) return otherwise;
  double value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error == std::errc() && end == last && value >= low && value <= high) return value;
  refuse(name, fmt::format("a number from {} to {}", low, high));
}

// The signal's own variable if it is set, and otherwise the one for all signals.
std::string otlp_variable(std::string_view signal, std::string_view setting) {
  std::string own = fmt::format("OTEL_EXPORTER_OTLP_{}_{}", signal, setting);
  return variable(own).empty() ? fmt::format("OTEL_EXPORTER_OTLP_{}", setting) : own;
}

template <typename OverHttp, typename OverGrpc>
auto exporter_for(std::string_view signal) -> decltype(OverHttp::Create()) {
  const std::string choice = fmt::format("OTEL_{}_EXPORTER", signal);
  if (variable(otlp_variable(signal, "ENDPOINT")).empty() || variable(choice) == "none") return {};
  if (variable(choice, "otlp") != "otlp") refuse(choice, "otlp or none");
  const std::string name = otlp_variable(signal, "PROTOCOL");
  const std::string protocol = variable(name, "http/protobuf");
  if (protocol == "grpc") return OverGrpc::Create();
  if (protocol == "http/protobuf" || protocol == "http/json") return OverHttp::Create();
  refuse(name, "grpc, http/protobuf or http/json");
}

Sampling sampling_from_environment() {
  const std::string name = variable("OTEL_TRACES_SAMPLER");
  if (name.empty()) return kDefaultSampling;
  constexpr std::string_view kParentBased = "parentbased_";
  const bool follows_parent = name.starts_with(kParentBased);
  const std::string root = name.substr(follows_parent ? kParentBased.size() : 0);
  if (root == "always_on") return {1, follows_parent};
  if (root == "always_off") return {0, follows_parent};
  if (root == "traceidratio") return {number("OTEL_TRACES_SAMPLER_ARG", 1, 0, 1), follows_parent};
  refuse("OTEL_TRACES_SAMPLER",
         "always_on, always_off or traceidratio, with or without parentbased_ before it");
}

}  // namespace

std::unique_ptr<Service> Service::from_environment(std::string_view name) {
  if (::strcasecmp(variable("OTEL_SDK_DISABLED").c_str(), "true") == 0) return nullptr;
  Exporters exporters;
  exporters.metrics =
      exporter_for<otlp::OtlpHttpMetricExporterFactory, otlp::OtlpGrpcMetricExporterFactory>(
          "METRICS");
  exporters.spans =
      exporter_for<otlp::OtlpHttpExporterFactory, otlp::OtlpGrpcExporterFactory>("TRACES");
  exporters.logs =
      exporter_for<otlp::OtlpHttpLogRecordExporterFactory, otlp::OtlpGrpcLogRecordExporterFactory>(
          "LOGS");
  if (!exporters.metrics && !exporters.spans && !exporters.logs) return nullptr;
  return std::make_unique<Service>(std::move(exporters), Identity{std::string(name)},
                                   Export::batched, sampling_from_environment());
}

std::unique_ptr<Service> Service::tracing_to(const Endpoint& collector, const Identity& identity,
                                             Export when) {
  otlp::OtlpGrpcExporterOptions options(nullptr);  // This constructor ignores the environment.
  options.endpoint = collector.to_string();
  options.use_ssl_credentials = false;
  options.timeout = kCollectorTimeout;
  Exporters exporters{.spans = otlp::OtlpGrpcExporterFactory::Create(options)};
  return std::make_unique<Service>(std::move(exporters), identity, when, Sampling{.ratio = 1});
}

Nanos metric_interval_from_environment() {
  return from_seconds(number("OTEL_METRIC_EXPORT_INTERVAL", 60'000, 1, 86'400'000) / 1e3);
}

}  // namespace ringside
