#!/bin/sh
# The programs that Slurm, Flux, tenants and GKE need, for the execution environment.
set -eu

HELM=v4.2.0
FLUX=2.8.8 # flux_version's default. Each job would download any other.
SOPS=v3.13.1

arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
folder=$(mktemp -d)
cd "$folder"

fetch() { # an address, a file there, and the file with its checksum
    curl -fsSL -O "$1/$2" -O "$1/$3"
    sha256sum --check --ignore-missing "$3"
}

dnf install --assumeyes epel-release
dnf install --assumeyes age git-core gnupg2 gzip tar
dnf clean all

fetch https://get.helm.sh "helm-$HELM-linux-$arch.tar.gz" "helm-$HELM-linux-$arch.tar.gz.sha256sum"
tar -xzf helm-*.tar.gz
install "linux-$arch/helm" /usr/local/bin/helm

fetch "https://github.com/fluxcd/flux2/releases/download/v$FLUX" "flux_${FLUX}_linux_$arch.tar.gz" "flux_${FLUX}_checksums.txt"
tar -xzf flux_*.tar.gz
install flux /usr/local/bin/flux

fetch "https://github.com/getsops/sops/releases/download/$SOPS" "sops-$SOPS.linux.$arch" "sops-$SOPS.checksums.txt"
install "sops-$SOPS.linux.$arch" /usr/local/bin/sops

machine=$(uname -m | sed 's/aarch64/arm/')
curl -fsSL -o gcloud.tgz "https://dl.google.com/dl/cloudsdk/channels/rapid/downloads/google-cloud-cli-linux-$machine.tar.gz"
tar -xzf gcloud.tgz -C /opt
CLOUDSDK_CONFIG=$folder/config /opt/google-cloud-sdk/bin/gcloud components install --quiet gke-gcloud-auth-plugin
ln -s /opt/google-cloud-sdk/bin/gcloud /usr/local/bin/gcloud
ln -s /opt/google-cloud-sdk/bin/gke-gcloud-auth-plugin /usr/local/bin/gke-gcloud-auth-plugin

rm -r "$folder"
