# As upstream's packages: an upgrade restarts the service, and removing the last one kills every container.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
Name: rke2
Version: %{number}
Release: 0.el9
Summary: Stand-in
License: GPL-3.0-or-later
AutoReqProv: no

%description

%install
mkdir -p %{buildroot}/usr %{buildroot}/etc/sysconfig %{buildroot}/etc/rancher/rke2 %{buildroot}/var/lib/rancher/rke2
tar -xzf %{tarball} -C %{buildroot}/usr
cd %{buildroot}/usr/lib/systemd/system
sed -i 's,/usr/local/,/usr/,g' *.service
for role in server agent; do mv rke2-$role.env %{buildroot}/etc/sysconfig/rke2-$role; done

%package common
Summary: Stand-in
AutoReqProv: no
Requires(post): rke2-selinux
Requires: iptables

%description common

%files common
/usr/bin/*
/usr/share/rke2
/etc/rancher/rke2
/var/lib/rancher/rke2

%preun common
[ "$1" -gt 0 ] || /usr/bin/rke2-killall.sh

%package server
Summary: Stand-in
Requires(post): rke2-common = %{version}-%{release}

%description server

%files server
/usr/lib/systemd/system/rke2-server.service
%config(noreplace) /etc/sysconfig/rke2-server

%preun server
[ "$1" -gt 0 ] || systemctl --no-reload disable --now rke2-server.service || :

%postun server
[ "$1" -eq 0 ] || systemctl try-restart rke2-server.service || :

%package agent
Summary: Stand-in
Requires(post): rke2-common = %{version}-%{release}

%description agent

%files agent
/usr/lib/systemd/system/rke2-agent.service
%config(noreplace) /etc/sysconfig/rke2-agent

%preun agent
[ "$1" -gt 0 ] || systemctl --no-reload disable --now rke2-agent.service || :

%postun agent
[ "$1" -eq 0 ] || systemctl try-restart rke2-agent.service || :
