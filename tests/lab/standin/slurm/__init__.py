"""Stand-ins for the Slinky operator and its images. The Slurm that they start is real."""
