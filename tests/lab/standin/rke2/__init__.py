"""A stand-in for RKE2 that runs real etcd, containerd and Kubernetes."""
