#!/bin/sh
# First process of a lab host: makes the container fit for Kubernetes, then starts systemd.
set -eu

# On cgroup v1, podman covers the container's own systemd hierarchy with the machine's, which hosts would share.
if [ "$(grep -c ' /sys/fs/cgroup/systemd ' /proc/self/mounts)" -gt 1 ]; then umount --recursive /sys/fs/cgroup/systemd; fi
mount --make-rshared /
for cgroup in $(findmnt --raw --noheadings --types cgroup,cgroup2 --output TARGET); do
    mount -o remount,bind,rw "$cgroup"
done

# Network sysctls belong to this container's namespace, so they may be written.
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,rw /proc/sys/net
echo 0 > /proc/sys/net/ipv4/ip_forward

# These belong to the whole machine. Plain files take the writes instead.
mkdir -p /run/lab/sysctl
for setting in vm/overcommit_memory=0 vm/panic_on_oom=0 kernel/panic=0 kernel/panic_on_oops=0 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000 \
    fs/inotify/max_user_instances=128 fs/inotify/max_user_watches=8192; do
    name=${setting%=*}
    [ -e "/proc/sys/$name" ] || continue
    file=/run/lab/sysctl/$(echo "$name" | tr / .)
    echo "${setting#*=}" > "$file"
    mount --bind "$file" "/proc/sys/$name"
done

for file in /etc/sysctl.d/*.conf; do sysctl --quiet --load "$file" 2> /dev/null || true; done

# A container shares its machine's boot id, by which Ansible tells that a host has rebooted.
cat /proc/sys/kernel/random/uuid > /run/lab/boot_id
mount --bind /run/lab/boot_id /proc/sys/kernel/random/boot_id

if [ ! -e /etc/ssh/ssh_host_ed25519_key ]; then
    name=$(uname -n)
    echo "$name" > /etc/hostname
    printf '127.0.0.1 localhost\n::1 localhost\n127.0.1.1 %s\n' "$name" > /etc/hosts
    install -d -o lab -g lab -m 0700 /home/lab/.ssh
    echo "$LAB_SSH_KEY" > /home/lab/.ssh/authorized_keys
    [ "$LAB_RKE2" = real ] || : > /etc/apt/sources.list

    # A container cannot load modules, so modprobe is told that they are built in.
    modules=/lib/modules/$(uname -r)
    mkdir -p "$modules"
    printf 'kernel/%s.ko\n' fs/overlayfs/overlay net/bridge/br_netfilter fs/nfs/nfs fs/nfsd/nfsd > "$modules/modules.builtin"
    touch "$modules/modules.order" "$modules/modules.builtin.modinfo"
    depmod

    if [ -d /opt/lab/slurm ]; then
        mv /usr/lib/lab/bin/runc /usr/lib/lab/bin/runc.real
        ln -s /opt/lab/code/standin/images/runc /usr/lib/lab/bin/runc
    fi

    ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
fi

[ -z "${LAB_GPU-}" ] || python3 /opt/lab/code/standin/launch.py gpu.kernel boot "$LAB_GPU"

exec /sbin/init
