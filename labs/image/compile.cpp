// The first process of the compiler's container: compile SOURCE_BYTES SECONDS COMMAND...
//
// It saves standard input as server.cpp, runs the command, and prints the file `server` if that
// succeeds. So the container needs no mount, and no shell.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kFailed = 1;
constexpr int kBroken = 2;
constexpr int kOutOfTime = 124;  // As timeout(1) gives.

// Copies until the input ends, or `most` bytes have passed.
void copy(int from, int to, long most) {
  char chunk[4096];  // NOLINT(*-avoid-c-arrays): a C++ header would slow the first start.
  for (long size = 0; most > 0 && (size = read(from, chunk, sizeof chunk)) > 0; most -= size) {
    if (write(to, chunk, size) != size) _exit(kBroken);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4 || chdir("/tmp") != 0) return kBroken;
  // The container's other processes end with this one.
  std::signal(SIGALRM, [](int) { _exit(kOutOfTime); });
  alarm(std::strtol(argv[2], nullptr, 10));
  const int source = open("server.cpp", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  copy(STDIN_FILENO, source, std::strtol(argv[1], nullptr, 10));

  const pid_t compiler = fork();
  if (compiler == 0) {
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0) _exit(kBroken);
    dup2(nothing, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    execv(argv[3], &argv[3]);
    std::perror(argv[3]);
    _exit(kBroken);
  }
  int status = 0;
  if (compiler < 0 || waitpid(compiler, &status, 0) < 0) return kBroken;
  if (status != 0) return kFailed;
  copy(open("server", O_RDONLY | O_CLOEXEC), STDOUT_FILENO, __LONG_MAX__);
}
