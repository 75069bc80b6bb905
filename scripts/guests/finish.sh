#!/bin/sh
# mmdebstrap's last hook: finish.sh ROOT. Does what Debian's installer would, and adds the login.
set -eu
root=$1

echo guest >"$root/etc/hostname"
echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
echo '/dev/vda / ext4 defaults 0 0' >"$root/etc/fstab"
: >"$root/etc/resolv.conf"
chroot "$root" useradd --create-home --shell /bin/bash --password '' reader
echo 'reader ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/reader"

install -m 644 "$(dirname "$0")/login.service" "$root/etc/systemd/system/"
chroot "$root" systemctl enable login.service
# Under emulation each would take CPU from the tests. Those that need one start it.
chroot "$root" systemctl disable ssh.service apt-daily.timer apt-daily-upgrade.timer
for unit in docker.service docker.socket containerd.service nginx.service; do
  if [ -e "$root/lib/systemd/system/$unit" ]; then chroot "$root" systemctl disable "$unit"; fi
done
