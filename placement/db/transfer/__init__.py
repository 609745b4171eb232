"""Copying a cloud in from, and back out to, an OpenStack Placement database."""
