"""Which candidates a host has."""
