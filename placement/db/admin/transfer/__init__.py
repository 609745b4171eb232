"""Moving a whole database in from OpenStack Placement, and back out to it."""
