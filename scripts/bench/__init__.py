"""The benchmarks. They use `ringside-lab` as anyone would, from outside."""
