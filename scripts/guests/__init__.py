"""Debian guests under QEMU, in which the tests meet stock kernels, cgroup v2 and systemd."""
