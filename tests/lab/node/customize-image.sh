# Runs once, inside the new node image. Editing this file rebuilds the image.

# A blank host has no container runtime, etcd or PyYAML, so these move out of sight.
mkdir -p /usr/lib/lab/bin /usr/lib/lab/python
for program in containerd containerd-shim-runc-v2 ctr runc etcd etcdctl etcdutl busybox docker-registry zstd; do
    if path=$(command -v "$program"); then mv "$path" /usr/lib/lab/bin/; fi
done
cd /usr/lib/python3/dist-packages
mv yaml cryptography* _cffi_backend* /usr/lib/lab/python/
find /etc/systemd /usr/lib/systemd /etc/init.d /etc/rc?.d \
    \( -name '*containerd*' -o -name '*etcd*' -o -name 'cni-*' -o -name '*docker-registry*' \) -delete
rm -rf /etc/containerd /etc/cni /etc/default/etcd /var/lib/etcd
userdel etcd
systemctl disable firewalld.service

useradd --create-home --shell /bin/bash --password '*' lab
echo 'lab ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/lab
rm -f /etc/ssh/ssh_host_* /etc/update-motd.d/* /var/lib/dbus/machine-id
echo 'HostKey /etc/ssh/ssh_host_ed25519_key' > /etc/ssh/sshd_config.d/lab.conf
systemctl mask console-getty.service getty.target apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer \
    fstrim.timer systemd-modules-load.service sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
    sys-fs-fuse-connections.mount dev-hugepages.mount proc-sys-fs-binfmt_misc.automount systemd-binfmt.service \
    systemd-sysctl.service systemd-pstore.service sshd-keygen.service
mkdir -p /etc/systemd/journald.conf.d
printf '[Journal]\nReadKMsg=no\nAudit=\n' > /etc/systemd/journald.conf.d/lab.conf
: > /etc/machine-id
: > /etc/resolv.conf
