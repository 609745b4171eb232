"""Plain values and rules, with no knowledge of HTTP or SQL."""
