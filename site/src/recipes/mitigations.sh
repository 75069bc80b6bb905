#!/usr/bin/env bash
# Title: Which mitigations does this kernel apply?

(cd /sys/devices/system/cpu/vulnerabilities && grep . -- *)
