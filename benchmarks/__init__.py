"""Times this service beside OpenStack Placement. Run `python -m benchmarks --help`."""
