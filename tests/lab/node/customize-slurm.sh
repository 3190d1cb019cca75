# Runs once, inside the new Slurm image. Editing this file rebuilds the image.

# Upstream's images have no Python and no sudo, and their slurm user is 401.
mkdir -p /usr/lib/lab/bin
mv "$(readlink -f /usr/bin/python3)" /usr/lib/lab/bin/python3
rm /usr/bin/python3
mv /usr/bin/sudo /usr/lib/lab/bin/sudo
ln -s /opt/lab/mysql/bin/mysql /opt/lab/mysql/bin/mysqldump /usr/bin
groupmod --gid 401 slurm
usermod --uid 401 --gid 401 slurm

rm -rf /etc/ssh/ssh_host_* /etc/update-motd.d/* /etc/motd /etc/slurm/* /var/lib/ldap/*
echo 'session optional pam_mkhomedir.so' >> /etc/pam.d/common-session

# mmdebstrap copies these from the machine.
: > /etc/resolv.conf
: > /etc/hostname
