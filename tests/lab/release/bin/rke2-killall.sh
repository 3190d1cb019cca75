#!/bin/sh
# Stand-in: stops RKE2 and every container, and clears their mounts, links and rules.
[ "$(id -u)" = 0 ] || { echo "$0 needs root" >&2; exit 1; }
data=${RKE2_DATA_DIR:-/var/lib/rancher/rke2}

family() {
    echo "$1"
    for child in $(pgrep --parent "$1"); do family "$child"; done
}

systemctl stop rke2-server.service rke2-agent.service 2> /dev/null
for shim in $(pgrep --full '^[^ ]*containerd-shim.*/run/k3s/containerd'); do family "$shim"; done | xargs -r kill -9

findmnt --raw --noheadings --output TARGET | grep -E '^(/run/k3s|/var/lib/kubelet/pods|/run/netns/cni-)' | sort -r |
    while read -r target; do umount "$target" && rm -rf --one-file-system "$target"; done

for link in cilium_vxlan cilium_net cilium_wg0; do ip link delete "$link" 2> /dev/null; done
# Also the local routes that answer ARP: real Cilium stops answering soon after its agent dies.
ip route flush table all proto 111
for pod in etcd kube-apiserver kube-controller-manager kube-scheduler kube-proxy; do
    rm -f "$data/agent/pod-manifests/$pod.yaml"
done
for tool in iptables ip6tables; do
    "$tool-save" | grep -Ev 'KUBE-|CNI-|CILIUM_' | "$tool-restore"
done
exit 0
