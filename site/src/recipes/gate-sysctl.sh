#!/usr/bin/env bash
# Title: Has the host switched io_uring off?
# Tools: sysctl

sysctl kernel.io_uring_disabled kernel.io_uring_group
