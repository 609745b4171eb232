"""Butterfly Placement: which providers can hold a workload, and who holds what."""
