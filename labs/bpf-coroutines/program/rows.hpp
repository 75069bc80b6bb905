// The timed rows. experiments.hpp says what each set is.
#pragma once

#include "scheduler.hpp"

namespace ringside::bpf {

Rows make_resume_rows(Maps& maps, const Scheduler& scheduler);

// Sets up the ring and the file.
Rows make_read_rows(const Scheduler& scheduler, int poller_cpu);

}  // namespace ringside::bpf
