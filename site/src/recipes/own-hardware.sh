#!/usr/bin/env bash
# Title: Run the lab on two CPUs of your choice
# Tools: taskset podman
# Note: In a checkout, type `npm run -s ringside --` for `ringside`.

taskset -c 0,1 ringside run three-servers --set duration_s=1
