// The checker's clients, and what they can see go wrong.
#pragma once

#include <random>
#include <span>
#include <stdexcept>

#include "base/socket.hpp"
#include "check/traced_bytes.hpp"

namespace ringside {

// What a client saw. A case turns it into a likely cause.
enum class Symptom : std::uint8_t {
  refused,    // It could not connect.
  silent,     // Nothing more came.
  closed,     // The connection ended with bytes still owed.
  left_open,  // Everything came back, and then no end of the stream.
  lost,
  reordered,
  repeated,
  crossed,    // Another client's bytes came.
  changed,    // Bytes came that nobody sent.
  scribbled,  // A reply began with such bytes, and went on correctly.
  unbounded,
  wasteful,  // It made too many system calls.
  ended,     // The server's process did.
};

// Its text is the evidence, as a sentence.
struct Misbehaviour : std::runtime_error {
  Misbehaviour(Symptom seen, const std::string& evidence)
      : runtime_error(evidence), symptom(seen) {}
  Symptom symptom;
};

struct Pace {
  std::size_t largest_write = 65536;
  std::size_t largest_read = 65536;
  bool uneven = false;  // Each piece has a size of its own, up to the largest.
  int receive_buffer_bytes = 0;
};

// One connection that sends its own stream, and checks every byte that comes back. Its methods, and
// the constructor, throw Misbehaviour.
class CheckClient {
 public:
  CheckClient(const Endpoint& server, unsigned id, Nanos patience, const Pace& pace = {});

  // These only plan. converse() does it.
  CheckClient& will_send(std::uint64_t bytes);
  CheckClient& will_half_close();

  // Sends at once as much of the plan as the socket takes.
  void push();

  // Sends without reading, until the server stops taking more.
  void flood();

  void reset();
  void close() { socket_.reset(); }

  // Until every client has sent all that it planned to, and has it back.
  friend void converse(std::span<CheckClient> clients);

 private:
  [[nodiscard]] bool is_done() const;
  [[nodiscard]] short events() const;
  std::size_t piece(std::size_t largest);
  bool write_some();
  bool read_some();
  [[nodiscard]] Misbehaviour silence() const;
  [[nodiscard]] Misbehaviour closure(int error) const;
  Misbehaviour explain(std::string wrong);
  void read_on(std::string& bytes, std::size_t most);

  Fd socket_;
  unsigned id_;
  Nanos patience_;
  Pace pace_;
  std::minstd_rand random_;
  std::uint64_t planned_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  bool half_closes_ = false;
  bool saw_end_ = false;
};

void converse(std::span<CheckClient> clients);
inline void converse(CheckClient& client) { converse({&client, 1}); }

}  // namespace ringside
