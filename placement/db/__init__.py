"""Tables, statements and transactions."""
