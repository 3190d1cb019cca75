"""Stand-ins for container images, on hosts of `lab up --slurm`."""
