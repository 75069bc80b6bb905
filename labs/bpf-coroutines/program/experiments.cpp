#include "experiments.hpp"

#include <algorithm>

#include "coroutines.hpp"
#include "proofs.hpp"
#include "ring.hpp"
#include "rows.hpp"

namespace ringside::bpf {
namespace {

Maps& with_ring_and_proofs(Maps& maps) {
  maps.share("shared_ring", shared_ring);
  keep_proofs_in(maps);
  return maps;
}

class Loaded final : public Experiments {
 public:
  Journey travel(std::uint64_t value, Dispatch dispatch) override {
    const Sealed before = read_sealed();
    Journey result{.outcome = scheduler_.run(journey(value), dispatch)};
    const Sealed after = read_sealed();
    const auto user_proofs = take_user_proofs();
    for (std::size_t i = 0; i < kSteps; ++i) {
      result.steps[i].user = user_proofs[i];
      if (after.steps[i].visits != before.steps[i].visits)
        result.steps[i].sealed = after.steps[i].value;
    }
    const auto& all = embedded::coroutines();
    result.frame_bytes = std::ranges::find(all, "journey", &embedded::Coroutine::name)->frame_bytes;
    return result;
  }

  Rows resume_rows() override { return make_resume_rows(maps_, scheduler_); }
  Rows read_rows(int poller_cpu) override { return make_read_rows(scheduler_, poller_cpu); }
  std::uint64_t kernel_reads() override { return read_sealed().reads; }

 private:
  Maps maps_;
  Scheduler scheduler_{with_ring_and_proofs(maps_)};
};

}  // namespace
}  // namespace ringside::bpf

ringside::bpf::Experiments* ringside_bpf_experiments() {
  static ringside::bpf::Loaded loaded;
  return &loaded;
}
