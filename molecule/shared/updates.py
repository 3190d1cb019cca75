"""Package updates for a host, from a repository on the host itself."""

_INDEX = """
cd /srv/updates
for deb in *.deb; do
  dpkg-deb --field "$deb"
  echo "Filename: ./$deb"; stat -c 'Size: %s' "$deb"; echo "SHA256: $(sha256sum < "$deb" | cut -c-64)"; echo
done > Packages
echo 'deb [trusted=yes] file:/srv/updates ./' > /etc/apt/sources.list.d/updates.list
"""


def offer(lab, host, name, version, *files, needs="", install=False):
    """A package of empty files."""
    control = f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: lab\nDescription: a test's\n"
    deb = f"/srv/updates/{name}_{version}.deb"
    script = "mkdir -p /srv/updates; cd $(mktemp -d); chmod 755 .; mkdir DEBIAN; cat > DEBIAN/control\n"
    script += "".join(f"install -D /dev/null .{path}\n" for path in files)
    script += f"dpkg-deb --build . {deb}\n" + (f"dpkg --install {deb}\n" if install else "")
    lab.sh(host, script + _INDEX, control + (f"Depends: {needs}\n" if needs else ""))


def offer_kernel(lab, host, release, headers=False):
    """As Debian does: a new package, which a newer meta package asks for. The host goes on running its machine's."""
    if "linux-image-lab" not in lab.sh(host, "dpkg-query --show"):
        offer(lab, host, "linux-image-lab", "0", install=True)
    files = [f"/boot/vmlinuz-{release}", *[f"/usr/lib/modules/{release}/build/Makefile"] * headers]
    offer(lab, host, f"linux-image-{release}", "1", *files)
    offer(lab, host, "linux-image-lab", release, needs=f"linux-image-{release}")


def offer_again(lab, host, old, new):
    """Every installed package of the version `old`, as the version `new`."""
    script = f"""mkdir -p /srv/updates; cd $(mktemp -d)
    for name in $(dpkg-query --show | awk '$2 == "{old}-1" {{print $1}}'); do
      apt-get download $name={old}-1; dpkg-deb --raw-extract ${{name}}_*.deb $name
      grep -rlI {old} $name | xargs sed -i s/{old}/{new}/g
      dpkg-deb --build $name /srv/updates/${{name}}_{new}.deb
    done"""
    lab.sh(host, script + _INDEX)


def version(lab, host, name):
    return lab.sh(host, f"dpkg-query --show --showformat='${{Version}}' {name}")
