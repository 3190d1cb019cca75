"""Stand-ins for SUNK 7, from CoreWeave's public documents alone: its charts and its operator are licensed."""
