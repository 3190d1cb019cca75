"""A stand-in for the Helm controller of RKE2 and its install jobs."""
