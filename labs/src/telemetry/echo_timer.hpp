#pragma once

#include "telemetry/meters.hpp"

namespace ringside {

// Times one echo from inside its handler. An interceptor would spare the handlers that, but costs
// the callback server some 8% of its throughput.
class EchoTimer {
 public:
  EchoTimer() = default;
  // Null meters count nothing.
  explicit EchoTimer(ServerMeters* meters)
      : meters_(meters), began_(meters != nullptr ? Clock::now() : Clock::time_point{}) {}

  // An echo that reaches its handler always ends with OK.
  void stop() const {
    if (meters_ != nullptr) meters_->calls[0][0].record(Clock::now() - began_);
  }

 private:
  ServerMeters* meters_ = nullptr;
  Clock::time_point began_;
};

}  // namespace ringside
