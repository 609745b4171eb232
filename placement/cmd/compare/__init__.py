"""placement-manage compare: whether two running services give the same answers."""
