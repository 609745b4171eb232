"""The `dense` order, which leaves the most room for what the fleet runs."""
