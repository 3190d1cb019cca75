"""Real servers that a site runs beside its cluster. They start on the mirror when asked for."""
