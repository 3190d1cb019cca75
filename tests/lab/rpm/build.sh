# Runs in a container with the releases in /releases, and writes the repositories to /out.
set -eu
arch=$(uname -m)
case $arch in aarch64) name=arm64 ;; *) name=amd64 ;; esac
gpg --batch --passphrase= --quick-generate-key 'Lab stand-in (RPMs)' rsa2048 sign never
gpg --armor --export > /out/public.key

build() {
    spec=$1 folder=/out/$2
    shift 2
    rpmbuild --quiet -bb --define "_rpmdir $folder" --define \
        '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' "$@" "/specs/$spec.spec"
}

build base system --define 'number 1'
build base updates --define 'number 2'
build selinux rke2/stable/common/centos/9/noarch
for release in /releases/*; do
    version=${release##*/v}
    build rke2 "rke2/stable/${version%.*}/centos/9/$arch" --define "number $(echo "$version" | tr + '~')" \
        --define "tarball $release/rke2.linux-$name.tar.gz"
done

for folder in $(find /out -name '*.rpm' -printf '%h\n' | sort -u); do
    rpmsign --addsign --define '_gpg_name Lab stand-in (RPMs)' "$folder"/*.rpm > /dev/null
    createrepo_c --quiet "$folder"
    gpg --batch --detach-sign --armor "$folder/repodata/repomd.xml"
done
