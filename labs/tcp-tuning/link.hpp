#pragma once

#include <functional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "base/socket.hpp"
#include "measure/conductor.hpp"
#include "measure/report.hpp"

// The method of the echo labs, for rows that differ in how they use a blocking socket.
namespace ringside::labs {

// A loopback connection, with a thread on the servers' core at its far end.
class Link : Pinned {
 public:
  // `prepare` sees the listener and the client before the handshake. `serve` returns at the end
  // of the stream.
  Link(const Placement& placement, const std::function<void(const Fd&)>& prepare,
       std::function<void(const Fd&)> serve);
  ~Link();

  [[nodiscard]] const Fd& client() const { return client_; }

 private:
  Fd client_;
  std::jthread server_;
};

void send_all(const Fd& socket, std::span<const char> bytes);

// False if the stream ends or fails first.
bool receive_all(const Fd& socket, std::span<char> bytes);

struct Contestant {
  std::string name;
  std::function<double(bool counted)> slice;  // Runs one, and returns its figure.
  std::vector<double> figures;                // By round.
};

// After one slice each that is not counted, every row has one in each round, in shuffled order.
void take_turns(std::span<Contestant> rows, unsigned rounds, const Placement& placement);

// Every other row against the first.
Json against_first(std::span<const Contestant> rows, std::string_view metric, Better better);

}  // namespace ringside::labs
