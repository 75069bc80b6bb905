"""The benchmarks. They use `ringside-lab` and the backend as anyone would, from outside."""
