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
mkdir -p /etc/systemd/journald.conf.d /etc/systemd/system.conf.d
# containerd's shims ignore SIGTERM, so a reboot would wait 90 s for them.
printf '[Manager]\nDefaultTimeoutStopSec=5s\n' > /etc/systemd/system.conf.d/lab.conf
printf '[Journal]\nReadKMsg=no\nAudit=\n' > /etc/systemd/journald.conf.d/lab.conf

# A host with dnf plays Rocky Linux.
if command -v dnf; then
    rm /etc/os-release
    printf 'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.6"\nPLATFORM_ID="platform:el9"\n' > /etc/os-release
    echo 'Rocky Linux release 9.6 (stand-in)' > /etc/redhat-release
    ln -sf dnf /usr/bin/yum
    mkdir -p /etc/yum.repos.d /etc/rpm
    # Debian keeps the database in the caller's home.
    echo '%_dbpath /var/lib/rpm' > /etc/rpm/macros
fi
: > /etc/machine-id
: > /etc/resolv.conf
