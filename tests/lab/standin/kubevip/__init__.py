"""A stand-in for kube-vip."""
