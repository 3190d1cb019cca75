"""RKE2's configuration keys, as of v1.36.3+rke2r1. RKE2 itself only warns of a key that it does not know."""

from __future__ import annotations

from ....module_utils._base import _secrets


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A server takes these too.
AGENT = _names("""
    airgap-extra-registry alsologtostderr audit-policy-file bind-address cloud-controller-manager-extra-env
    cloud-controller-manager-extra-mount cloud-controller-manager-image cloud-provider-config cloud-provider-name
    config container-runtime-endpoint control-plane-probe-configuration control-plane-resource-limits
    control-plane-resource-requests data-dir debug default-runtime disable-default-registry-endpoint enable-pprof
    etcd-extra-env etcd-extra-mount etcd-image image-credential-provider-bin-dir image-credential-provider-config
    kube-apiserver-extra-env kube-apiserver-extra-mount kube-apiserver-image kube-controller-manager-extra-env
    kube-controller-manager-extra-mount kube-controller-manager-image kube-proxy-arg kube-proxy-extra-env
    kube-proxy-extra-mount kube-proxy-image kube-scheduler-extra-env kube-scheduler-extra-mount kube-scheduler-image
    kubelet-arg kubelet-path lb-server-port log node-external-dns node-external-ip node-internal-dns node-ip
    node-label node-name node-name-from-cloud-provider-metadata node-taint nonroot-devices pause-image
    pod-security-admission-config-file private-registry profile protect-kernel-defaults resolv-conf runtime-image
    selinux server snapshotter token token-file v vmodule with-node-id
""")

SERVER_ONLY = _names("""
    advertise-address agent-token agent-token-file cluster-cidr cluster-dns cluster-domain cluster-reset
    cluster-reset-restore-path cni datastore-cafile datastore-certfile datastore-endpoint datastore-keyfile disable
    disable-agent disable-apiserver disable-cloud-controller disable-controller-manager disable-etcd
    disable-kube-proxy disable-scheduler egress-selector-mode embedded-registry enable-servicelb etcd-arg
    etcd-disable-snapshots etcd-expose-metrics etcd-s3 etcd-s3-access-key etcd-s3-bucket etcd-s3-bucket-lookup-type
    etcd-s3-config-secret etcd-s3-endpoint etcd-s3-endpoint-ca etcd-s3-folder etcd-s3-insecure etcd-s3-proxy
    etcd-s3-region etcd-s3-retention etcd-s3-secret-key etcd-s3-session-token etcd-s3-skip-ssl-verify
    etcd-s3-timeout etcd-snapshot-compress etcd-snapshot-dir etcd-snapshot-name etcd-snapshot-reconcile-interval
    etcd-snapshot-retention etcd-snapshot-schedule-cron helm-controller-arg helm-job-image ingress-controller
    kube-apiserver-arg kube-cloud-controller-manager-arg kube-controller-manager-arg kube-scheduler-arg prime
    secrets-encryption secrets-encryption-provider service-cidr service-node-port-range servicelb-namespace
    supervisor-metrics system-default-registry tls-san tls-san-security write-kubeconfig write-kubeconfig-group
    write-kubeconfig-mode write-kubeconfig-name
""")

ALL = AGENT | SERVER_ONLY

LISTS = _names("""
    airgap-extra-registry cloud-controller-manager-extra-env cloud-controller-manager-extra-mount cluster-cidr
    cluster-dns cni control-plane-probe-configuration control-plane-resource-limits control-plane-resource-requests
    disable etcd-arg etcd-extra-env etcd-extra-mount helm-controller-arg ingress-controller kube-apiserver-arg
    kube-apiserver-extra-env kube-apiserver-extra-mount kube-cloud-controller-manager-arg
    kube-controller-manager-arg kube-controller-manager-extra-env kube-controller-manager-extra-mount kube-proxy-arg
    kube-proxy-extra-env kube-proxy-extra-mount kube-scheduler-arg kube-scheduler-extra-env
    kube-scheduler-extra-mount kubelet-arg node-external-dns node-external-ip node-internal-dns node-ip node-label
    node-taint service-cidr tls-san
""")

BOOLEANS = _names("""
    alsologtostderr cluster-reset debug disable-agent disable-apiserver disable-cloud-controller
    disable-controller-manager disable-default-registry-endpoint disable-etcd disable-kube-proxy disable-scheduler
    embedded-registry enable-pprof enable-servicelb etcd-disable-snapshots etcd-expose-metrics etcd-s3
    etcd-s3-insecure etcd-s3-skip-ssl-verify etcd-snapshot-compress node-name-from-cloud-provider-metadata
    nonroot-devices prime protect-kernel-defaults secrets-encryption selinux supervisor-metrics tls-san-security
    with-node-id
""")

INTEGERS = _names("""
    etcd-s3-retention etcd-snapshot-retention lb-server-port v
""")

SECRET = _names("""
    agent-token datastore-endpoint etcd-s3-access-key etcd-s3-secret-key etcd-s3-session-token token
""")

# Equal on all servers. RKE2 compares most; the chart settings must agree since each server applies its own.
SHARED = _names("""
    agent-token cluster-cidr cluster-dns cluster-domain cni datastore-endpoint disable disable-cloud-controller
    disable-kube-proxy egress-selector-mode embedded-registry enable-servicelb ingress-controller
    secrets-encryption-provider service-cidr supervisor-metrics
""")

# Never changed on a node that has joined.
FIXED = _names("""
    agent-token cluster-cidr cluster-dns cluster-domain cni data-dir node-ip node-name service-cidr
""")

K3S_ONLY = _names("""
    advertise-port apiserver-bind-address apiserver-port cluster-init default-local-storage-path
    disable-apiserver-lb disable-helm-controller disable-network-policy docker flannel-backend flannel-cni-conf
    flannel-conf flannel-external-ip flannel-iface flannel-ipv6-masq https-listen-port image-service-endpoint
    kine-tls kube-cloud-controller-arg kube-controller-arg prefer-bundled-bin rootless supervisor-port vpn-auth
    vpn-auth-file
""")


def is_secret(key: str, value: object) -> bool:
    """By RKE2's table, or by what the value holds, such as a proxy's URL with a password."""
    return key in SECRET or _secrets.holds_any(value if key in ALL else {key: value})
