#pragma once

#include <algorithm>

#include "uring/ring.hpp"

namespace ringside {

// Submits, and lets a busy server wait briefly for a full batch instead of waking for each request.
// `sends` of the queued entries complete during the submission, so they are waited for on top
// of the new requests.
//
// The wait is in proportion to the batch just served, about a third of what serving it takes. That
// feedback makes batches grow only while the server is some three quarters busy, and shrink back to
// one below that. A fixed wait would keep itself going, and slow a half-idle server tenfold.
//
// Ring::submit_and_wait in labs/coro/src/ring.cpp has the same rule, and the coroutines lab
// compares the two servers: change both or neither.
inline void submit_and_wait_for_batch(Ring& ring, unsigned sends, std::size_t connections) {
  // region: batch-wait
  constexpr unsigned kMinBatch = 4;
  constexpr std::size_t kMaxBatch = 64;
  constexpr Nanos kWaitPerSend = 2us;
  // Half of the clients at most, so that they have work to do while we have ours.
  const auto wanted = static_cast<unsigned>(std::min(connections / 2, kMaxBatch));
  if (sends >= kMinBatch && wanted >= 2 * kMinBatch) {
    // The kernel runs as much deferred work as we ask for.
    // Too much would empty the buffer pool.
    const unsigned counted = std::min<unsigned>(sends, kMaxBatch);
    ring.submit_and_wait(counted + wanted, counted * kWaitPerSend);
  } else {
    ring.submit_and_wait();
  }
  // endregion: batch-wait
}

}  // namespace ringside
