"""A stand-in for the Cilium agent and operator."""
