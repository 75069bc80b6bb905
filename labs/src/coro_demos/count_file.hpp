// Counts a file's lines, characters and bytes through the coroutine library.
#pragma once

#include <ringside/coro/task.hpp>
#include <string>

#include "coro_demos/text_counter.hpp"

namespace ringside::coro_demos {

// Both read to the end, a piece at a time, and use no memory but `buffer`.
coro::Task<coro::Result<TextCounts>> count_stream(int fd, std::span<char> buffer);
coro::Task<coro::Result<TextCounts>> count_file(std::string path, std::span<char> buffer);

}  // namespace ringside::coro_demos
