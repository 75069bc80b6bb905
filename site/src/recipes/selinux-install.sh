#!/usr/bin/env bash
# Title: Let containers create rings
# Tools: checkmodule semodule_package semodule
# Root: yes
# Not run: It needs a host that enforces SELinux, and we have none. Our tests run these lines against a private policy store, which no kernel loads.

module=$(mktemp -d)/ringside_io_uring
checkmodule -M -m -o "$module.mod" deploy/selinux/ringside_io_uring.te
semodule_package -m "$module.mod" -o "$module.pp"
semodule -i "$module.pp"
