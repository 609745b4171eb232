"""Reading and writing what users store."""
