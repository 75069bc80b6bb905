#pragma once

#include <functional>
#include <span>
#include <vector>

// The choice of CPUs on Kubernetes.
// In a pod the kubelet decides which CPUs a run may use, and only the run can see what it decided.
namespace ringside {

// A pod's CPU request, and the run's slot.
struct Grant {
  unsigned cpus = 0;  // How many the pod asked for. 0 outside a cluster.
  unsigned slot = 0;
};

// Two of the allowed CPUs, on different cores if possible. Runs in different slots get different
// pairs while there are enough, since on a node that shares its CPUs they all see the same list.
std::vector<int> pair_for_slot(std::span<const int> allowed, unsigned slot,
                               const std::function<bool(int, int)>& are_siblings);

// Writes whether the CPUs are this run's alone, and returns those to measure on.
std::vector<int> choose_cpus(const Grant& grant);

}  // namespace ringside
