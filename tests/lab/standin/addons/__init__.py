"""Stand-ins for what Slurm needs of a cluster: DNS, storage, certificates, a database and metrics."""
