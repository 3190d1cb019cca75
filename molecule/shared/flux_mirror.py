"""The real flux program, packed as its releases are."""

import hashlib
import os
import tarfile

from labcli import binaries

VERSION = binaries.TOOL_PACKAGES["flux"]


def fill(folder):
    release = folder / f"v{VERSION}"
    release.mkdir(parents=True, exist_ok=True)
    archive = release / f"flux_{VERSION}_linux_{'arm64' if os.uname().machine == 'aarch64' else 'amd64'}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=0, dereference=True) as tar:
        tar.add(binaries.TOOLS / "flux", "flux")
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    (release / f"flux_{VERSION}_checksums.txt").write_text(f"{checksum}  {archive.name}\n")
    return archive
