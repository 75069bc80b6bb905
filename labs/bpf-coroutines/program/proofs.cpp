#include "proofs.hpp"

#include <utility>

#include "coroutines.hpp"

namespace ringside::bpf {
namespace {

constexpr std::string_view kSealed = "sealed";

const Maps* kept_in = nullptr;
std::array<std::optional<UserProof>, kSteps> user_proofs;

// region: user-proof
void leave_user_proof(std::size_t step, std::uint64_t value) {
  // The low bits of CS are the CPU's privilege level: 0 in the kernel, and 3 in user space.
  unsigned code_segment = 0;
  asm volatile("mov %%cs, %0" : "=r"(code_segment));

  // It also tries to forge a kernel segment's proof.
  Sealed forged = read_sealed();
  forged.steps.at(step) = {.visits = forged.steps.at(step).visits + 1, .value = value};
  user_proofs.at(step) = {value, code_segment & 3, kept_in->try_write(kSealed, &forged)};
}
// endregion: user-proof

}  // namespace

void keep_proofs_in(Maps& maps) {
  maps.add_frozen(kSealed, sizeof(Sealed));
  kept_in = &maps;
}

Sealed read_sealed() {
  Sealed sealed{};
  kept_in->read(kSealed, &sealed);
  return sealed;
}

std::array<std::optional<UserProof>, kSteps> take_user_proofs() {
  return std::exchange(user_proofs, {});
}

}  // namespace ringside::bpf

// NOLINTNEXTLINE(bugprone-exception-escape): only a bad step or a closed map could throw.
void per_side_leave_proof(std::uint64_t step, std::uint64_t value) noexcept {
  ringside::bpf::leave_user_proof(step, value);
}

// The count is of the reads that were issued in the kernel.
void per_side_count_read() noexcept {}
