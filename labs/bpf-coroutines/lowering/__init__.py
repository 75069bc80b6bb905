"""Lowers C++20 coroutines once, and makes native code and eBPF programs of the result."""
