// The subcommands of ringside-lab, and their options.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/socket.hpp"
#include "lab/lab.hpp"
#include "load/workload.hpp"
#include "measure/grant.hpp"

namespace ringside {

enum ExitCode : std::uint8_t { kSuccess = 0, kFailed = 1, kBadUsage = 2, kUnsupportedHost = 3 };

struct ServeOptions {
  std::string host = "127.0.0.1";
  std::string server;  // Empty for the demo.
  std::uint16_t port = 0;
  std::uint16_t grpc_port = 50051;
  std::uint16_t uring_port = 9000;
  std::uint16_t asio_port = 9001;
  std::uint16_t health_port = 18403;
  unsigned drain_ms = 2000;
};

struct LoadOptions {
  Endpoint server;
  std::string protocol = "tcp";
  Workload workload;
  double rate_per_s = 0;
  double duration_s = 3;
  double warmup_s = 0.2;
  double timeout_s = 5;
  bool json = false;
};

struct RunOptions {
  std::string lab;
  std::vector<std::string> servers;
  std::vector<std::string> commands;  // Outside servers, each as NAME=COMMAND.
  std::size_t program_bytes = 0;      // Of one more, which comes on standard input.
  std::vector<std::string> settings;
  std::vector<int> cpus;
  Grant grant;
  bool lifeline = false;
  bool report_limits = false;
  std::string run_id;  // Empty for a run with no telemetry.
  std::string container;
  std::map<std::string, int> companions;
  std::map<std::string, std::string> absent;
  std::string as_companion;
  std::string scratch = "/var/tmp";  // Unlike /tmp, it is rarely in memory.
};

// A command to start, a program on standard input, or the port and process of a running server.
struct CheckOptions {
  std::string command;
  std::size_t program_bytes = 0;
  std::vector<std::string> cases;
  std::uint16_t port = 0;
  int pid = 0;
  double patience_s = 2;
  bool lifeline = false;
};

ExitCode serve_one(const ServeOptions& options);
ExitCode serve_demo(const ServeOptions& options);
ExitCode list_servers();
ExitCode load(const LoadOptions& options);
ExitCode run_lab(const RunOptions& options);
ExitCode compare_servers(const RunOptions& options);
ExitCode check_server(const CheckOptions& options);
ExitCode probe(const RunOptions& options);
ExitCode count(const std::string& path);
[[noreturn]] void lend();

// Resolves the parameters and CPUs, and calls `body` as the lab's function.
ExitCode set_up_and_run(const Lab& lab, const RunOptions& options,
                        const std::function<void(LabRun&)>& body);

// Exits on SIGINT and SIGTERM and, with `lifeline`, when standard input closes.
void end_with_caller(bool lifeline);

// A failure becomes a line of the output, since that is all that the backend sees.
ExitCode reporting_errors(const std::function<ExitCode()>& body);

// The line that tells a person, or a test, where a server can be reached.
void announce(std::string_view name, const Endpoint& endpoint);

}  // namespace ringside
