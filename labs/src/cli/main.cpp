#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>

#include "base/host.hpp"
#include "cli/commands.hpp"
#include "lab/registry.hpp"
#include "load/pattern.hpp"
#include "servers/serve_telemetry.hpp"

namespace ringside {
namespace {

// CLI11's own range lets NaN through.
CLI::Validator between(double low, double high) {
  const auto check = [=](const std::string& text) {
    const double value = std::strtod(text.c_str(), nullptr);
    return value >= low && value <= high ? ""
                                         : fmt::format("{} is not from {} to {}", text, low, high);
  };
  return {check, fmt::format("{} to {}", low, high)};
}

CLI::App* add_serve(CLI::App& app, ServeOptions& options) {
  std::string names;
  for (const ServerKind& kind : all_servers()) names += fmt::format(" {}", kind.name);
  const auto port = between(0, 65535);
  CLI::App* command = app.add_subcommand(
      "serve", "Serve the demo (gRPC, liburing, Asio and /healthz), or one server");
  command->add_option("--host", options.host, "Address or name to listen on");
  CLI::Option* one = command->add_option("--server", options.server, "Serve one of:" + names);
  command->add_option("--port", options.port, "Its port; 0 takes a free one")
      ->check(port)
      ->needs(one);
  command->add_option("--grpc-port", options.grpc_port)->check(port)->excludes(one);
  command->add_option("--uring-port", options.uring_port)->check(port)->excludes(one);
  command->add_option("--asio-port", options.asio_port)->check(port)->excludes(one);
  command->add_option("--health-port", options.health_port)->check(port)->excludes(one);
  command
      ->add_option("--drain-ms", options.drain_ms,
                   "How long open connections are served after SIGTERM")
      ->check(between(0, 3'600'000));
  return command;
}

CLI::App* add_load(CLI::App& app, LoadOptions& options) {
  Workload& workload = options.workload;
  CLI::App* command =
      app.add_subcommand("load", "Drive a running echo server; exits with 1 if any request fails");
  command->add_option("--host", options.server.host, "The server's address or name");
  command->add_option("--port", options.server.port)
      ->required()
      ->check(between(1, 65535))
      ->default_str("");
  command->add_option("--protocol", options.protocol)
      ->check(CLI::IsMember({"tcp", "grpc", "http"}));
  command->add_option("--conns", workload.conns, "Connections; for gRPC, calls in flight")
      ->check(between(1, 10'000));
  command->add_option("--depth", workload.depth, "Requests in flight per connection")
      ->check(between(1, 64));
  command->add_option("--payload-bytes", workload.payload_bytes)
      ->check(between(1, kMaxPayloadBytes));
  command
      ->add_option("--rate-per-s", options.rate_per_s,
                   "An open loop's rate; without it the loop is closed")
      ->check(between(1, 1e7))
      ->default_str("");
  command->add_option("--duration-s", options.duration_s)->check(between(0.001, 3600));
  command->add_option("--warmup-s", options.warmup_s)->check(between(0, 60));
  command
      ->add_option("--timeout-s", options.timeout_s,
                   "How long to wait for a connection or an answer")
      ->check(between(0.001, 60));
  command->add_flag("--json", options.json, "Print one JSON object");
  return command;
}

void add_grant_options(CLI::App& command, Grant& grant) {
  CLI::Option* cpus =
      command
          .add_option("--granted-cpus", grant.cpus,
                      "In a pod: the CPUs asked for. Reports whether they are exclusive")
          ->check(between(1, 1024))
          ->default_str("");
  command.add_option("--slot", grant.slot, "Which pair of cores to take, if they are shared")
      ->check(between(0, 65535))
      ->needs(cpus);
}

void add_run_options(CLI::App& command, RunOptions& options) {
  command.add_option("--set", options.settings, "A parameter, as NAME=VALUE")
      ->allow_extra_args(false)
      ->default_str("");
  command
      .add_option("--cpus", options.cpus,
                  "CPUs for the generator, the servers and any SQPOLL thread")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str("");
  command.add_flag("--lifeline", options.lifeline, "Exit when standard input closes");
  command.add_option("--run-id", options.run_id, "Write telemetry too, under this id")
      ->check([](const std::string& id) {
        const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
        const bool valid = !id.empty() && id.size() <= 64 && std::ranges::all_of(id, plain);
        return valid ? "" : "must be 1 to 64 letters, digits or hyphens";
      });
  command.add_option("--container", options.container,
                     "Which of the manifest's containers this is");
}

CLI::Option* add_program_option(CLI::App& command, std::size_t& bytes) {
  return command
      .add_option("--program-bytes", bytes,
                  "An exercise's server, of this size, comes on standard input and runs confined")
      ->check(between(1, 1e8))
      ->default_str("");
}

CLI::App* add_compare(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("compare", "Measure any servers against the first");
  command->add_option("servers", options.servers, "NAME, or NAME:bare for one with no telemetry")
      ->default_str("");
  add_run_options(*command, options);
  command->add_option("--exec", options.commands, "An outside server, as NAME=COMMAND with {port}")
      ->allow_extra_args(false)
      ->excludes("--run-id")
      ->default_str("");
  add_program_option(*command, options.program_bytes)->excludes("--run-id");
  options.lab = "three-servers";
  command->add_option("--like", options.lab, "The lab whose parameters and load it has")
      ->check(CLI::IsMember({"three-servers", "service"}));
  return command;
}

CLI::App* add_check(CLI::App& app, CheckOptions& options) {
  CLI::App* command = app.add_subcommand(
      "check", "Run the conformance cases on an echo server; exits with 1 at the first fault");
  CLI::App* subject = command->add_option_group("server");
  subject->add_option("--exec", options.command, "The command that starts it, with {port}");
  CLI::Option* port = subject->add_option("--port", options.port, "Its port, if it is running")
                          ->check(between(1, 65535))
                          ->default_str("");
  add_program_option(*subject, options.program_bytes);
  subject->require_option(1);
  command->add_option("--case", options.cases, "Run only the cases that are named")
      ->allow_extra_args(false)
      ->default_str("");
  port->needs(command->add_option("--pid", options.pid, "Its process, which some cases pause")
                  ->check(between(2, INT32_MAX))
                  ->needs(port)
                  ->default_str(""));
  command->add_option("--patience-s", options.patience_s, "How long to wait for any answer")
      ->check(between(0.1, 600));
  command->add_flag("--lifeline", options.lifeline, "Exit when standard input closes");
  return command;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Ringside's echo servers, load generator and labs.", "ringside-lab");
  app.set_version_flag("--version", RINGSIDE_VERSION);
  app.require_subcommand(1);
  app.option_defaults()->always_capture_default();

  ServeOptions serve_options;
  LoadOptions load_options;
  RunOptions run_options;
  RunOptions compare_options;
  CheckOptions check_options;
  const CLI::App* serve_command = add_serve(app, serve_options);
  const CLI::App* servers_command =
      app.add_subcommand("servers", "Print the name and protocol of each server");
  const CLI::App* load_command = add_load(app, load_options);
  CLI::App* run_command = app.add_subcommand("run", "Run a lab, writing JSON lines");
  run_command->add_option("lab", run_options.lab, "The lab's id")->required();
  add_run_options(*run_command, run_options);
  add_grant_options(*run_command, run_options.grant);
  run_command->get_option("--granted-cpus")->excludes("--cpus");
  run_command
      ->add_option("--companion", run_options.companions, "A companion's name and process id")
      ->allow_extra_args(false)
      ->default_str("");
  run_command
      ->add_option("--absent", run_options.absent, "A companion or a sysctl, and why it is missing")
      ->allow_extra_args(false)
      ->default_str("");
  run_command
      ->add_option("--as-companion", run_options.as_companion,
                   "Which of the manifest's companions this is")
      ->needs("--cpus");
  run_command->add_option("--scratch", run_options.scratch, "The folder for a scratch file");
  const CLI::App* compare_command = add_compare(app, compare_options);
  const CLI::App* check_command = add_check(app, check_options);
  CLI::App* probe_command =
      app.add_subcommand("probe", "Say whether io_uring works here, and if not, what blocks it");
  add_grant_options(*probe_command, run_options.grant);
  probe_command->add_option("--lab", run_options.lab, "Also try what this lab alone needs");
  probe_command->add_flag("--limits", run_options.report_limits,
                          "Also name the cgroup controllers that limit this process");
  std::string count_path;
  CLI::App* count_command = app.add_subcommand(
      "count", "Print a file's lines, UTF-8 characters and bytes, as `wc -l -m -c` counts them");
  count_command->add_option("file", count_path, "A path, or - for standard input")->required();
  const CLI::App* lend_command = app.add_subcommand(
      "lend", "In a companion container: lend sockets to a lab, until standard input closes");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kBadUsage;
  }

  // A ring's write, unlike its send, has no flag to suppress this signal.
  std::signal(SIGPIPE, SIG_IGN);
  raise_file_limit();
  if (*serve_command)
    return serve_options.server.empty() ? serve_demo(serve_options) : serve_one(serve_options);
  if (*servers_command) return list_servers();
  if (*load_command) return load(load_options);
  if (*run_command) return run_lab(run_options);
  if (*compare_command) return compare_servers(compare_options);
  if (*check_command) return check_server(check_options);
  if (*count_command) return count(count_path);
  if (*lend_command) lend();
  return probe(run_options);
}

int fail(const std::exception& error, ExitCode code) noexcept {
  std::fprintf(stderr, "ringside-lab: %s\n", error.what());
  return code;
}

int run(int argc, char** argv) noexcept {
  try {
    return dispatch(argc, argv);
  } catch (const UsageError& error) {
    return fail(error, kBadUsage);
  } catch (const UnsupportedHost& error) {
    return fail(error, kUnsupportedHost);
  } catch (const std::exception& error) {
    return fail(error, kFailed);
  }
}

}  // namespace
}  // namespace ringside

int main(int argc, char** argv) {
  const int code = ringside::run(argc, argv);
  if (ringside::abandoned_an_export()) std::_Exit(code);
  return code;
}
