Name: rke2-selinux
Version: 0.21
Release: 1.el9
Summary: Stand-in with no policy in it
License: GPL-3.0-or-later
BuildArch: noarch
Requires: container-selinux

%description

%files
