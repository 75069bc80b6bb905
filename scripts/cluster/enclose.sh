#!/bin/bash
# Hides from the cluster all that it would change on the host, then runs its arguments. It starts
# as the first process of new namespaces, with the cgroups to join in CGROUPS, one to a line.
set -euo pipefail

if [[ -n ${CGROUPS:-} ]]; then
  while read -r group; do echo $$ >"$group/cgroup.procs"; done <<<"$CGROUPS"
  CGROUPS='' exec unshare --cgroup bash "$0" "$@"
fi

# Mounted anew, each hierarchy has our group as its root, and so the pods' groups nest under it.
mount -t sysfs sysfs /sys
if [[ $(</proc/self/cgroup) == 0::/ ]]; then
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  mkdir /sys/fs/cgroup/daemons
  echo $$ >/sys/fs/cgroup/daemons/cgroup.procs
  sed 's/[a-z_]\+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
else
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    [[ -n $controllers ]] || continue
    mkdir "/sys/fs/cgroup/${controllers#name=}"
    mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "/sys/fs/cgroup/${controllers#name=}"
  done </proc/self/cgroup
fi

# The kubelet sets host-wide sysctls if it can. Only this network's stay writable.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys

mount -t tmpfs -o mode=755 tmpfs /run
mount --bind "$FOLDER/lib" /var/lib
mount --bind "$FOLDER/log" /var/log
mount --make-rshared /

# The API server will not advertise a loopback address.
hostname "$NODE"
ip link set lo up
ip link add node0 type veth peer name node1
ip address add "$ADDRESS/32" dev node0
ip link set node0 up
ip link set node1 up

exec "$@"
