"""One file for each use case. It opens the transaction; handlers and commands both call it."""
