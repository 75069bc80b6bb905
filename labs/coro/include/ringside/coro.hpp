// The whole library.
#pragma once

#include "ringside/coro/file.hpp"
#include "ringside/coro/net.hpp"
#include "ringside/coro/task_group.hpp"
#include "ringside/coro/tcp_server.hpp"
#include "ringside/coro/timer.hpp"
#include "ringside/coro/when.hpp"
