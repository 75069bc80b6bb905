#include <fmt/format.h>

#include <csignal>

#include "base/confined.hpp"
#include "base/host.hpp"
#include "check/cases.hpp"
#include "check/classic_bugs.hpp"
#include "cli/commands.hpp"
#include "measure/server_process.hpp"
#include "servers/outside.hpp"

namespace ringside {
namespace {

// Null if the server behaved.
std::optional<Json> fault_in(const Case& test, bool is_last, Subject& subject,
                             ServerProcess* process) {
  const ClassicBug* fault = nullptr;
  std::string evidence;
  try {
    test.run(subject);
  } catch (const Misbehaviour& seen) {
    fault = &bug_behind(test.id, seen.symptom);
    evidence = seen.what();
  }
  const Nanos wait = fault != nullptr || is_last ? kTimeToBeSeenDead : 0ns;
  if (const auto code = process != nullptr ? process->exit_code(wait) : std::nullopt) {
    fault =
        *code == kSignalExitBase + SIGPIPE ? &sigpipe_bug() : &bug_behind(test.id, Symptom::ended);
    evidence = fmt::format("It {}.", describe_exit(*code));
  }
  if (fault == nullptr) return std::nullopt;
  return Json{{"id", fault->id},
              {"says", fault->says},
              {"evidence", evidence},
              {"advice", fault->advice},
              {"section", fault->section}};
}

ExitCode run_cases(std::span<const Case> cases, Subject subject, ServerProcess* process) {
  for (const Case& test : cases) {
    const auto fault = fault_in(test, &test == &cases.back(), subject, process);
    Json line{{"id", test.id}, {"does", test.does}, {"fault", fault.value_or(Json())}};
    if (!subject.measured.empty()) line["measured"] = std::exchange(subject.measured, {});
    emit("case", line);
    if (fault) return kFailed;
  }
  return kSuccess;
}

}  // namespace

ExitCode check_server(const CheckOptions& options) {
  const Nanos patience = from_seconds(options.patience_s);
  const std::vector<Case> cases = choose_cases(options.cases);
  if (options.pid != 0) {
    const auto itself = [&] { return std::vector{options.pid}; };
    return reporting_errors(
        [&] { return run_cases(cases, {{.port = options.port}, itself, patience}, nullptr); });
  }
  const bool confined = options.program_bytes > 0;
  if (!confined) require_port_placeholder(options.command);
  const std::string command = confined ? receive_program(options.program_bytes) : options.command;
  end_with_caller(options.lifeline);
  return reporting_errors([&] {
    const ServerKind kind = confined ? confined_server("checked") : outside_server("checked");
    ServerProcess process(kind, {.cpus = allowed_cpus(), .command = command});
    const auto members = [&] { return process.members(); };
    return run_cases(cases, {process.await_ready(), members, patience}, &process);
  });
}

}  // namespace ringside
