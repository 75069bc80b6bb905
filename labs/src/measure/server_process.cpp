#include "measure/server_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "base/host.hpp"
#include "servers/outside.hpp"

namespace ringside {
namespace {

constexpr Nanos kSettleTimeout = 20ms;

// The child's one message starts with one of these.
constexpr char kListening = 'L';
constexpr char kUnsupported = 'U';
constexpr char kFailed = 'F';

}  // namespace

ServerUsage& ServerUsage::operator+=(const ServerUsage& other) {
  cpu += other.cpu;
  ticks.user += other.ticks.user;
  ticks.kernel += other.ticks.kernel;
  context_switches += other.context_switches;
  calls.syscalls += other.calls.syscalls;
  calls.wakeups += other.calls.wakeups;
  calls.completions += other.calls.completions;
  resident_kib = std::max(resident_kib, other.resident_kib);
  return *this;
}

ServerProcess::ServerProcess(const ServerKind& kind, const ServerSetup& setup)
    : kind_(kind), metered_(setup.metered), traces_(setup.make_tracer != nullptr) {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  report_.reset(ends[0]);
  const Fd report(ends[1]);
  // A batch is one message, and neither side ever waits for the other.
  check(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()),
        "socketpair");
  spans_.reset(ends[0]);
  const Fd spans(ends[1]);
  if (kind.protocol == Protocol::grpc) switch_count_.emplace();
  const pid_t parent = ::getpid();
  pid_ = check(::fork(), "fork");
  if (pid_ == 0) run_child(setup, parent, report, spans);
  if (switch_count_) switch_count_->ask_from_parent();
  ::clock_getcpuclockid(pid_, &cpu_clock_);
  if (is_outside(kind)) outside_ = {ProcessTree(pid_), TreeClock(pid_)};
}

ServerProcess::~ServerProcess() { kill(); }

void ServerProcess::run_child(const ServerSetup& setup, pid_t parent, const Fd& report,
                              const Fd& spans) {
  bool listening = false;
  const auto tell = [&](char outcome, const std::string& detail) {
    if (listening) {
      fmt::print(stderr, "{}: {}\n", kind_.name, detail);
      return;
    }
    const std::string message = (outcome + detail).substr(0, PIPE_BUF);
    if (::write(report.get(), message.data(), message.size()) < 0) ::_exit(1);
  };
  const auto send_spans = [&](Signal /*traces*/, std::string_view batch) {
    if (::write(spans.get(), batch.data(), batch.size()) < 0) ++shared_->dropped_batches;
  };
  try {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(1);
    ::prctl(PR_SET_NAME, std::string(kind_.name).c_str());
    ::dup2(STDERR_FILENO, STDOUT_FILENO);  // Only the parent may write the run's output.
    pin_to(setup.cpus);
    use_small_stacks();  // The synchronous gRPC server has a thread for every call.
    if (switch_count_) switch_count_->answer_in_child();
    count_calls_into(shared_->calls);
    ServerMeters* const meters = metered_ ? &shared_->meters : nullptr;
    const StopEvent stop;
    auto tracer = traces_ ? setup.make_tracer(send_spans) : nullptr;
    kind_.serve({.endpoint = setup.endpoint,
                 .stop = stop,
                 .drain_timeout = {},  // A run stops its servers when the load is over.
                 .spare_cpu = setup.spare_cpu,
                 .on_listening =
                     [&](std::uint16_t port) {
                       meter::target = meters;  // Only now, so that a probe's ring is not metered.
                       tell(kListening, std::to_string(port));
                       listening = true;
                     },
                 .meters = meters,
                 .telemetry = tracer.get(),
                 .handler = setup.handler,
                 .connection_buffer_bytes = setup.connection_buffer_bytes,
                 .command = setup.command});
    tracer.reset();
    ::_exit(0);
  } catch (const UnsupportedHost& error) {
    tell(kUnsupported, error.what());
  } catch (const std::exception& error) {
    tell(kFailed, error.what());
  }
  ::_exit(1);
}

void ServerProcess::take_spans(const std::function<void(std::string_view)>& take) const {
  std::string batch;
  for (ssize_t size = 0; (size = ::recv(spans_.get(), nullptr, 0, MSG_PEEK | MSG_TRUNC)) > 0;) {
    batch.resize(size);
    check(::read(spans_.get(), batch.data(), batch.size()), "read a server's spans");
    take(batch);
  }
}

void ServerProcess::ask_to_stop() const {
  if (pid_ > 0) ::kill(pid_, traces_ || outside_ ? SIGTERM : SIGKILL);
}

void ServerProcess::await_stop(Clock::time_point deadline) {
  exit_code(deadline - Clock::now());
  if (pid_ > 0 && traces_) ++shared_->dropped_batches;
  kill();
}

void ServerProcess::kill() {
  if (pid_ < 0) return;
  ::kill(pid_, outside_ ? SIGTERM : SIGKILL);  // A keeper has others to end first.
  ::waitpid(std::exchange(pid_, -1), nullptr, 0);
}

Endpoint ServerProcess::await_ready() {
  std::array<char, PIPE_BUF> message{};
  const auto size = check(::read(report_.get(), message.data(), message.size()), "read");
  const std::string detail =
      size > 0 ? std::string(&message[1], size - 1) : "its process ended without a word";
  if (message[0] == kListening) return {.port = static_cast<std::uint16_t>(std::stoi(detail))};
  if (message[0] == kUnsupported) throw UnsupportedHost(detail);
  throw std::runtime_error(fmt::format("The {} server did not start: {}.", kind_.name, detail));
}

std::optional<int> ServerProcess::exit_code(Nanos wait) {
  for (const Clock::time_point deadline = Clock::now() + wait; pid_ > 0;) {
    if (int status = 0; ::waitpid(pid_, &status, WNOHANG) == pid_) {
      pid_ = -1;
      exit_code_ = as_shell_code(status);
    } else if (Clock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
    } else {
      break;
    }
  }
  return exit_code_;
}

void ServerProcess::require_alive(Nanos wait) {
  const auto code = exit_code(wait);
  if (!code) return;
  const std::string how =
      *code == kSignalExitBase + SIGKILL
          ? "was killed, most likely for lack of memory: try fewer or smaller requests"
          : describe_exit(*code);
  throw std::runtime_error(fmt::format("The {} server {}.", kind_.name, how));
}

std::vector<pid_t> ServerProcess::members() {
  return outside_ ? outside_->tree.members() : std::vector{pid_};
}

CpuUse ServerProcess::cpu_use(std::span<const pid_t> processes) {
  if (outside_) return outside_->clock.read(processes);
  return {cpu_time(cpu_clock_), stat_of(pid_).value_or(ProcessStat{}).own};
}

ServerProcess::Threads ServerProcess::inspect_threads(std::span<const pid_t> processes) {
  Threads threads;
  for (const pid_t process : processes) inspect_threads_of(process, threads);
  return threads;
}

void ServerProcess::inspect_threads_of(pid_t process, Threads& threads) {
  std::uint64_t resident_kib = 0;
  std::error_code gone;
  // Step by step, since ++ would throw if the process ended meanwhile.
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", process), gone);
       task != std::default_sentinel; task.increment(gone)) {
    const std::string status = read_text(task->path() / "status");
    if (status.empty()) continue;
    const bool running = find_field(status, "State").starts_with('R');
    threads.running |= running;
    threads.polling |= running && find_field(status, "Name").starts_with("iou-sqp");
    if (const std::string resident = find_field(status, "VmRSS"); !resident.empty())
      resident_kib = std::stoull(resident);
    const std::uint64_t switches = std::stoull(find_field(status, "voluntary_ctxt_switches")) +
                                   std::stoull(find_field(status, "nonvoluntary_ctxt_switches"));
    threads.new_switches +=
        switches - std::exchange(switches_by_thread_[task->path().filename()], switches);
  }
  threads.resident_kib += resident_kib;
}

ServerUsage ServerProcess::take_usage() {
  require_alive();
  ServerUsage usage;
  const std::vector<pid_t> processes = members();
  const Clock::time_point start = Clock::now();
  Nanos idle_polling{};
  for (bool running = true; running && Clock::now() < start + kSettleTimeout;) {
    const Threads threads = inspect_threads(processes);
    usage.context_switches += threads.new_switches;
    usage.resident_kib = threads.resident_kib;
    if (threads.polling) idle_polling = Clock::now() - start;
    running = threads.running;
    if (running) ::sched_yield();
  }
  if (switch_count_) usage.context_switches = switch_count_->take();
  const auto [cpu, ticks] = cpu_use(processes);
  // An SQPOLL thread spins on after its last work. Under steady load that moment never comes, so
  // charging it once per slice would bill the server for our way of measuring.
  usage.cpu = std::max(cpu - std::exchange(last_cpu_, cpu) - idle_polling, 0ns);
  usage.ticks = {ticks.user - last_ticks_.user, ticks.kernel - last_ticks_.kernel};
  last_ticks_ = ticks;
  const CallCounts calls = read_counts(shared_->calls);
  usage.calls = {calls.syscalls - last_calls_.syscalls, calls.wakeups - last_calls_.wakeups,
                 calls.completions - last_calls_.completions};
  last_calls_ = calls;
  return usage;
}

}  // namespace ringside
