"""nova's own scheduler, on this service and on OpenStack Placement."""
