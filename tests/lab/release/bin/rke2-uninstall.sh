#!/bin/sh
# Stand-in: removes RKE2 with its data, snapshots and token. The Node object and /etc/default/rke2-* stay.
[ "$(id -u)" = 0 ] || { echo "$0 needs root" >&2; exit 1; }
prefix=${INSTALL_RKE2_ROOT:-/usr/local}
if [ -r /etc/redhat-release ] && rpm --quiet --query rke2-common; then prefix=/usr; fi
export RKE2_DATA_DIR="${RKE2_DATA_DIR:-/var/lib/rancher/rke2}"

"$prefix/bin/rke2-killall.sh"
for unit in rke2-server rke2-agent; do
    systemctl disable "$unit" 2> /dev/null
    systemctl reset-failed "$unit" 2> /dev/null
    rm -f "$prefix/lib/systemd/system/$unit.service" "$prefix/lib/systemd/system/$unit.env" "/etc/systemd/system/$unit.service"
done
systemctl daemon-reload

# Also where RKE2 came as a tarball, and so with the SELinux policy.
if [ -r /etc/redhat-release ] || [ -r /etc/system-release ]; then yum remove -y 'rke2-*'; fi

rm -rf --one-file-system "$prefix/bin/rke2" "$prefix/bin/rke2-killall.sh" "$prefix/share/rke2" \
    /etc/rancher/rke2 /etc/rancher/node /etc/cni /opt/cni/bin \
    /var/lib/kubelet /var/lib/cni /var/log/pods /var/log/containers "$RKE2_DATA_DIR"
rmdir /etc/rancher /var/lib/rancher 2> /dev/null
rm -f "$prefix/bin/rke2-uninstall.sh"
