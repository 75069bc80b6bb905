#include "servers/outside.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <sstream>

#include "base/confined.hpp"
#include "base/host.hpp"
#include "base/non_movable.hpp"
#include "base/proc_net.hpp"
#include "base/process_tree.hpp"

namespace ringside {
namespace {

constexpr auto kListenTimeout = 10s;
constexpr int kLookForListenerMs = 10;
constexpr std::size_t kKeptOutputBytes = 2000;

// Replaces the process with the server, and returns only on failure.
using Exec = void (*)(const std::string& command, const std::string& port);

void become_shell(const std::string& pattern, const std::string& port) {
  std::string command = pattern;
  for (std::size_t at = 0; (at = command.find(kPortPlaceholder, at)) != std::string::npos;)
    command.replace(at, kPortPlaceholder.size(), port);
  ::execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
}

std::uint16_t free_port() {
  const Fd socket = open_socket({});
  bind_and_listen(socket, {}, 1);
  return local_port(socket);
}

// Not by connecting, since a faulty server may not survive a client that says nothing.
bool is_listening(std::uint16_t port) {
  return count_sockets(read_text("/proc/net/tcp"), kListen, port) > 0 ||
         count_sockets(read_text("/proc/net/tcp6"), kListen, port) > 0;
}

// The processes of one command, which end with this object.
class Keeper : NonMovable {
 public:
  Keeper(std::string_view name, const std::function<void()>& exec) : name_(name) {
    sigset_t signals;
    ::sigemptyset(&signals);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGCHLD}) ::sigaddset(&signals, signal);
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);
    signals_.reset(check(::signalfd(-1, &signals, SFD_CLOEXEC), "signalfd"));
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    ::setpgid(0, 0);  // So that it outlives a SIGKILL to its parent's group, and can clean up.

    std::array<int, 2> ends{};
    check(::pipe2(ends.data(), O_CLOEXEC), "pipe");
    output_.reset(ends[0]);
    const Fd input(ends[1]);
    ::fcntl(output_.get(), F_SETFL, O_NONBLOCK);
    shell_ = check(::fork(), "fork");
    if (shell_ == 0) become_server(exec, input);
  }

  ~Keeper() {
    // A process that has not been waited for keeps its id, so none of these can be a stranger.
    // Each one that ends leaves its children to us, for the next pass.
    do {
      for (const pid_t pid : all_processes()) {
        const auto stat = stat_of(pid);
        if (!stat || stat->parent != ::getpid()) continue;
        if (::getpgid(pid) == pid) ::kill(-pid, SIGKILL);
        ::kill(pid, SIGKILL);
      }
    } while (reap_killed());
    while (read_output()) {
    }
    std::istringstream lines(last_output_);
    for (std::string line; std::getline(lines, line);)
      std::fprintf(stderr, "%s: %s\n", name_.c_str(), line.c_str());
  }

  // Sleeps until something happens. False once the server has ended, or we are told to stop.
  bool attend(int timeout_ms) {
    std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), timeout_ms);
    if (watched[1].revents != 0 && !read_output()) output_.reset();
    if (watched[0].revents == 0) return true;
    signalfd_siginfo signal{};
    check(::read(signals_.get(), &signal, sizeof signal), "read a signal");
    return signal.ssi_signo == SIGCHLD && reap();
  }

  // As a shell would give it. Null if the server has not ended by itself.
  [[nodiscard]] std::optional<int> exit_code() const { return exit_code_; }

 private:
  [[noreturn]] static void become_server(const std::function<void()>& exec, const Fd& output) {
    ::setpgid(0, 0);
    std::signal(SIGPIPE, SIG_DFL);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::close(STDIN_FILENO);
    ::open("/dev/null", O_RDONLY);  // The lowest free descriptor is the one just closed.
    ::dup2(output.get(), STDOUT_FILENO);
    ::dup2(output.get(), STDERR_FILENO);
    exec();
    std::perror("exec");
    ::_exit(1);
  }

  // A shell that succeeds may have left the server in the background. Any other end is the end.
  bool reap() {
    int status = 0;
    int code = 0;
    pid_t pid = 0;
    while ((pid = ::waitpid(-1, &status, WNOHANG)) > 0) {
      code = as_shell_code(status);
      if (pid == shell_ && code != 0) break;
    }
    if (pid != 0) exit_code_ = code;
    return pid == 0;
  }

  static bool reap_killed() {
    if (::waitpid(-1, nullptr, 0) < 0) return false;
    while (::waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    return true;
  }

  bool read_output() {
    std::array<char, 65536> chunk{};
    const ssize_t size = ::read(output_.get(), chunk.data(), chunk.size());
    if (size <= 0) return false;
    last_output_.append(chunk.data(), size);
    last_output_.erase(0, last_output_.size() - std::min(last_output_.size(), kKeptOutputBytes));
    return true;
  }

  std::string name_;
  Fd signals_;
  Fd output_;
  pid_t shell_ = -1;
  std::string last_output_;
  std::optional<int> exit_code_;
};

std::optional<int> run_to_its_end(const ServerContext& context, Exec exec) {
  std::array<char, 16> name{};  // Whoever forked this process has named it after the server.
  ::prctl(PR_GET_NAME, name.data());
  const std::uint16_t port = free_port();
  Keeper keeper(name.data(), [&] { exec(context.command, std::to_string(port)); });
  for (const auto deadline = Clock::now() + kListenTimeout; !is_listening(port);) {
    if (!keeper.attend(kLookForListenerMs)) {
      if (!keeper.exit_code()) return std::nullopt;
      throw std::runtime_error(
          fmt::format("it {} before it listened", describe_exit(keeper.exit_code().value_or(0))));
    }
    if (Clock::now() > deadline) {
      throw std::runtime_error(fmt::format(
          "after {} s, nothing was listening on the port that it was given, which was {}",
          kListenTimeout.count(), port));
    }
  }
  context.on_listening(port);
  while (keeper.attend(-1)) {
  }
  return keeper.exit_code();
}

}  // namespace

void keep_outside_server(const ServerContext& context) {
  if (const auto code = run_to_its_end(context, become_shell)) ::_exit(*code);
}

void keep_confined_server(const ServerContext& context) {
  if (const auto code = run_to_its_end(context, become_confined)) ::_exit(*code);
}

void require_port_placeholder(std::string_view command) {
  if (command.find(kPortPlaceholder) != std::string_view::npos) return;
  throw UsageError("the command needs {port} where the server takes its port: './server {port}'");
}

int as_shell_code(int status) {
  return WIFSIGNALED(status) ? kSignalExitBase + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string describe_exit(int code) {
  const int signal = code - kSignalExitBase;
  if (signal <= 0 || signal >= NSIG) return fmt::format("exited with code {}", code);
  if (signal == SIGSYS) return "was killed for a forbidden system call (fork, clone or kill, say)";
  return fmt::format("died of signal {} ({})", signal, ::strsignal(signal));
}

}  // namespace ringside
