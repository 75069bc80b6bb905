"""A real Kubernetes cluster of one node, for the tests and the benchmarks."""
