"""One module per kind of resource: its bodies, its answers and its operations."""
