"""Which hosts are best, and which each consumer gets."""
