"""Finding the hosts that can meet a request."""
