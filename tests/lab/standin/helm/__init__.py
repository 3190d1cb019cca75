"""Stand-ins for RKE2's Helm controller and for the script in its Jobs. Helm itself is real."""
