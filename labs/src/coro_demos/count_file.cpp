#include "coro_demos/count_file.hpp"

#include <ringside/coro/file.hpp>

namespace ringside::coro_demos {

// region: count
coro::Task<coro::Result<TextCounts>> count_stream(int fd, std::span<char> buffer) {
  TextCounter counter;
  while (true) {
    const auto size = co_await coro::read(fd, buffer);
    if (!size) co_return size.error();
    if (*size == 0) co_return counter.counts();
    counter.add(buffer.first(*size));
  }
}

coro::Task<coro::Result<TextCounts>> count_file(std::string path, std::span<char> buffer) {
  auto file = co_await coro::open(std::move(path), O_RDONLY);
  if (!file) co_return file.error();
  const auto counts = co_await count_stream(file->get(), buffer);
  const auto closed = co_await coro::close(std::move(*file));
  if (counts && !closed) co_return closed.error();
  co_return counts;
}
// endregion: count

}  // namespace ringside::coro_demos
