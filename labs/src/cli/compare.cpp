#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/confined.hpp"
#include "cli/commands.hpp"
#include "lab/echo_lab.hpp"
#include "servers/outside.hpp"

namespace ringside {
namespace {

constexpr std::size_t kMostServers = 12;
constexpr std::size_t kLongestName = 30;

RowSpec built_in_row(const std::string& server, std::span<const RowSpec> earlier) {
  constexpr std::string_view kBare = ":bare";
  const bool bare = server.ends_with(kBare);
  RowSpec row = row_named(server.substr(0, server.size() - (bare ? kBare.size() : 0)));
  row.name = server;
  if (bare) row.telemetry = TelemetryLevel::off;
  const auto repeats = std::ranges::count_if(earlier, [&](const RowSpec& other) {
    return other.server == row.server && other.telemetry == row.telemetry;
  });
  if (repeats > 0) row.name += fmt::format("#{}", repeats + 1);
  return row;
}

// `assignment` is NAME=COMMAND. The row refers to it, and to `kinds`.
RowSpec outside_row(std::string_view assignment, std::span<const RowSpec> earlier,
                    std::deque<ServerKind>& kinds) {
  const std::string_view name = assignment.substr(0, assignment.find('='));
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (name.empty() || name == assignment || name.size() > kLongestName ||
      !std::ranges::all_of(name, plain)) {
    throw UsageError(fmt::format(
        "--exec takes NAME=COMMAND, as in 'mine=./server {{port}}'. A name has up to {} letters, "
        "digits, hyphens and underscores",
        kLongestName));
  }
  if (std::ranges::find(earlier, name, &RowSpec::name) != earlier.end())
    throw UsageError(fmt::format("two servers are named '{}': give each its own name", name));
  const std::string_view command = assignment.substr(name.size() + 1);
  require_port_placeholder(command);
  return {.name = std::string(name),
          .server = &kinds.emplace_back(outside_server(name)),
          .telemetry = TelemetryLevel::off,
          .command = std::string(command)};
}

}  // namespace

ExitCode compare_servers(const RunOptions& options) {
  std::deque<ServerKind> outsiders;
  std::vector<RowSpec> rows;
  rows.reserve(options.servers.size() + options.commands.size());
  for (const std::string& server : options.servers) rows.push_back(built_in_row(server, rows));
  for (const std::string& assignment : options.commands)
    rows.push_back(outside_row(assignment, rows, outsiders));
  if (options.program_bytes > 0) {
    rows.push_back({.name = "yours",
                    .server = &outsiders.emplace_back(confined_server("yours")),
                    .telemetry = TelemetryLevel::off,
                    .command = receive_program(options.program_bytes)});
  }
  if (rows.empty() || rows.size() > kMostServers)
    throw UsageError(fmt::format("name from 1 to {} servers", kMostServers));

  const bool as_service = options.lab == "service";
  std::vector<Pairing> pairings;
  for (const RowSpec& row : rows) {
    if (&row != &rows.front()) pairings.push_back({row.name, rows.front().name});
    if (as_service && !is_outside(*row.server) && !takes_a_handler(*row.server)) {
      throw UsageError(fmt::format(
          "{} only echoes, so it cannot take a service's sizes or work: use epoll, uring or asio",
          row.name));
    }
  }
  // It takes that lab's parameters, and makes no claims.
  return set_up_and_run(find_lab(options.lab), options, [&](LabRun& run) {
    run.manifest["claims"] = Json::array();
    if (as_service) return run_service_lab(run, rows, pairings);
    run_echo_lab(run, rows, pairings);
  });
}

}  // namespace ringside
