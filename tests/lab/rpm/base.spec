Name: lab-base
Version: %{number}
Release: 1
Summary: Stands for the system's own packages
License: GPL-3.0-or-later
BuildArch: noarch
Provides: /bin/sh, iptables, container-selinux, system-release(releasever) = 9

%description

%install
mkdir -p %{buildroot}/boot
%if %{number} > 1
touch %{buildroot}/boot/vmlinuz-5.14.0-999.el9
%endif

%files
/boot
