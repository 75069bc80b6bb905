#pragma once

#include <algorithm>
#include <cstdlib>

#include "uring/ring.hpp"

namespace ringside {

inline unsigned knob(const char* name, unsigned fallback) {
  const char* value = std::getenv(name);
  return value ? std::atoi(value) : fallback;
}

class BatchWait {
 public:
  void submit_and_wait(Ring& ring, unsigned sends, std::size_t connections) {
    static const unsigned kMost = knob("K_MOST", 32), kPer = knob("K_PER", 10),
                          kDiv = knob("K_DIV", 2), kMin = knob("K_MIN", 2);
    if (sends > 0) {
      const unsigned cap = std::min<unsigned>(kMost, connections / kDiv);
      unsigned wanted = sends >= kMin ? std::min(sends * 2, cap) : 0;
      if (wanted > 1) {
        ring.submit_and_wait(sends + wanted, std::chrono::microseconds(kPer * wanted));
        return;
      }
    }
    ring.submit_and_wait();
  }
};

}  // namespace ringside
